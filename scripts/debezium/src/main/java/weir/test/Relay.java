package weir.test;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Runs Debezium, and writes each event to three topics: as JSON with its schema, as JSON without,
 * and as Avro through a registry. The arguments are name=value: Debezium's properties, and those
 * that begin with "relay.". It runs until its standard input ends.
 */
public final class Relay {
  private final Properties properties;
  private final KafkaProducer<byte[], byte[]> producer;
  private final Map<String, JsonConverter> converters;
  private final AvroData avro = new AvroData(100);
  private final Map<String, Integer> ids = new HashMap<>();

  private Relay(Properties properties) {
    this.properties = properties;
    producer =
        new KafkaProducer<>(
            Map.<String, Object>of("bootstrap.servers", option("broker")),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    converters = Map.of(option("topic.described"), json(true), option("topic.bare"), json(false));
  }

  private String option(String name) {
    return properties.getProperty("relay." + name);
  }

  private static JsonConverter json(boolean schemas) {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", schemas), false);
    return converter;
  }

  /** Runs the engine. */
  public static void main(String[] args) throws IOException {
    Properties properties = new Properties();
    for (String arg : args) {
      String[] parts = arg.split("=", 2);
      properties.setProperty(parts[0], parts[1]);
    }
    Relay relay = new Relay(properties);
    try (DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine =
        DebeziumEngine.create(Connect.class)
            .using(properties)
            .using((success, message, error) -> exitUnless(success, message, error))
            .notifying(relay::relay)
            .build()) {
      new Thread(engine).start();
      System.in.readAllBytes();
    }
    System.exit(0);
  }

  private static void exitUnless(boolean success, String message, Throwable error) {
    if (!success) {
      new IllegalStateException(message, error).printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  /** With relay.forget=true it stores no offsets, so the next run repeats these events. */
  private void relay(
      List<ChangeEvent<SourceRecord, SourceRecord>> events,
      DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
      throws InterruptedException {
    for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
      SourceRecord r = event.value();
      converters.forEach(
          (topic, converter) ->
              send(
                  topic,
                  converter.fromConnectData(topic, r.keySchema(), r.key()),
                  converter.fromConnectData(topic, r.valueSchema(), r.value())));
      String topic = option("topic.avro");
      try {
        send(
            topic,
            encode(topic + "-key", r.keySchema(), r.key()),
            encode(topic + "-value", r.valueSchema(), r.value()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    producer.flush();
    if (!Boolean.parseBoolean(option("forget"))) {
      for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
        committer.markProcessed(event);
      }
      committer.markBatchFinished();
    }
  }

  private void send(String topic, byte[] key, byte[] value) {
    producer.send(
        new ProducerRecord<>(topic, key, value),
        (metadata, error) -> exitUnless(error == null, "producing to " + topic, error));
  }

  private byte[] encode(String subject, Schema schema, Object value)
      throws IOException, InterruptedException {
    if (value == null) {
      return null;
    }
    org.apache.avro.Schema written = avro.fromConnectSchema(schema);
    ByteArrayOutputStream record = new ByteArrayOutputStream();
    record.write(0);
    new DataOutputStream(record).writeInt(register(subject, written.toString()));
    new GenericDatumWriter<>(written)
        .write(
            avro.fromConnectData(schema, value),
            EncoderFactory.get().directBinaryEncoder(record, null));
    return record.toByteArray();
  }

  private int register(String subject, String schema) throws IOException, InterruptedException {
    if (!ids.containsKey(schema)) {
      ObjectMapper mapper = new ObjectMapper();
      String body = mapper.writeValueAsString(Map.of("schema", schema));
      HttpRequest request =
          HttpRequest.newBuilder(
                  URI.create(option("registry") + "/subjects/" + subject + "/versions"))
              .header("Content-Type", "application/vnd.schemaregistry.v1+json")
              .POST(HttpRequest.BodyPublishers.ofString(body))
              .build();
      HttpResponse<String> response =
          HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
      ids.put(schema, mapper.readTree(response.body()).required("id").intValue());
    }
    return ids.get(schema);
  }
}
