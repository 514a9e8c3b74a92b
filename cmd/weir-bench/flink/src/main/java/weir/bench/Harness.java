package weir.bench;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs a query into a sink on a mini-cluster, first to warm up and then to be measured.
 *
 * <p>The arguments are the events and the seconds at either of which the warm-up ends, and the
 * events to measure. The working directory holds flink.properties, sink.properties, source.sql,
 * query.sql and setup.sql, which may be empty. The caller does the measuring, prompted by two lines
 * on standard output:
 *
 * <pre>
 * started        every task is running, and the first record has been read
 * committed N    a checkpoint holds the last offset, and N records have been read
 * </pre>
 *
 * <p>The source is unbounded, as weir's is. The harness asks for that checkpoint as soon as the
 * last record has been read, and its barrier flushes the mini-batches, so Flink waits for neither
 * timer.
 */
public final class Harness {
  private static final long POLL_MILLIS = 5;

  private final MiniCluster cluster;
  private final JobID job;
  private final CompletableFuture<JobResult> end;

  /** Runs both jobs, then stays to be measured until standard input ends. */
  public static void main(String[] args) throws Exception {
    Configuration configuration = configuration();
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumSlotsPerTaskManager(configuration.get(TaskManagerOptions.NUM_TASK_SLOTS))
                .build());
    try {
      cluster.start();
      configuration.set(DeploymentOptions.TARGET, "remote");
      configuration.set(RestOptions.PORT, cluster.getRestAddress().get().getPort());

      Harness warmUp = new Harness(cluster, configuration);
      warmUp.awaitStart();
      long events = Long.parseLong(args[0]);
      Instant deadline = Instant.now().plusSeconds(Long.parseLong(args[1]));
      warmUp.commitOnce(
          () -> SourceCounters.records() >= events || Instant.now().isAfter(deadline));
      warmUp.cancel();
      System.gc();

      Harness measured = new Harness(cluster, configuration);
      measured.awaitStart();
      System.out.println("started");
      long all = Long.parseLong(args[2]);
      measured.commitOnce(() -> SourceCounters.records() >= all);
      System.out.println("committed " + SourceCounters.records());
      System.in.readAllBytes();
    } finally {
      cluster.close();
    }
  }

  private static Properties load(String file) throws IOException {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(Path.of(file))) {
      properties.load(reader);
    }
    return properties;
  }

  private static TableDescriptor sink() throws IOException {
    Properties options = load("sink.properties");
    String connector = (String) options.remove("connector");
    TableDescriptor.Builder sink = TableDescriptor.forConnector(connector);
    options.forEach((name, value) -> sink.option((String) name, (String) value));
    return sink.build();
  }

  private static Configuration configuration() throws IOException {
    Properties properties = load("flink.properties");
    properties.put("metrics.reporter.sources.factory.class", SourceCounters.class.getName());
    return ConfigurationUtils.createConfiguration(properties);
  }

  /** Submits the query. */
  private Harness(MiniCluster cluster, Configuration configuration) throws IOException {
    SourceCounters.reset();
    TableEnvironment tables = TableEnvironment.create(configuration);
    tables.executeSql(Files.readString(Path.of("source.sql")));
    String setup = Files.readString(Path.of("setup.sql"));
    if (!setup.isEmpty()) {
      tables.executeSql(setup);
    }
    this.cluster = cluster;
    this.job =
        tables
            .sqlQuery(Files.readString(Path.of("query.sql")))
            .executeInsert(sink())
            .getJobClient()
            .orElseThrow()
            .getJobID();
    this.end = cluster.requestJobResult(job);
  }

  private void awaitStart() throws Exception {
    await(() -> SourceCounters.records() > 0 && allTasksRunning());
  }

  /** Awaits the condition, and then a checkpoint that holds all that has been read. */
  private void commitOnce(Callable<Boolean> condition) throws Exception {
    await(condition);
    cluster.triggerCheckpoint(job, CheckpointType.CONFIGURED).get();
  }

  private void cancel() throws Exception {
    cluster.cancelJob(job).get();
    end.get();
  }

  private boolean allTasksRunning() throws Exception {
    for (AccessExecutionVertex task :
        cluster.getExecutionGraph(job).get().getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) {
        return false;
      }
    }
    return true;
  }

  private void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      if (end.isDone()) {
        throw new IllegalStateException(
            "the job failed", end.get().getSerializedThrowable().orElse(null));
      }
      Thread.sleep(POLL_MILLIS);
    }
  }
}
