package weir.clients;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.StringJoiner;

/** Uses a database through PostgreSQL's JDBC driver, and prints what it sees. */
public final class JdbcClient {
  /** More runs than the driver needs to prepare a statement and to switch to binary values. */
  private static final int RUNS = 8;

  private JdbcClient() {}

  /** Takes the URL of the database. */
  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection(args[0])) {
      write(connection);
      read(connection);
      introspect(connection);
    }
  }

  private static void write(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          """
          CREATE TABLE trips (
            id bigint, leg int DEFAULT 1, city varchar(20) NOT NULL, fare numeric(8, 2), km float8,
            paid boolean, day date, began timestamptz, ticket bytea, stops int[], extra jsonb,
            PRIMARY KEY (leg, id));
          CREATE INDEX by_city ON trips (city, fare DESC);
          COMMENT ON TABLE trips IS 'Every trip';
          COMMENT ON COLUMN trips.km IS 'By road';
          CREATE VIEW unpaid AS SELECT id FROM trips WHERE NOT paid;
          CREATE FUNCTION miles(km float8) RETURNS float8 LANGUAGE sql AS 'SELECT km / 1.6'
          """);
      connection.setAutoCommit(false);
      insert(connection);
      connection.commit();
      System.out.println(statement.executeUpdate("DELETE FROM trips"));
      connection.rollback();
      connection.setAutoCommit(true);
      statement.execute(
          "CREATE MATERIALIZED VIEW fares AS SELECT city::text, sum(fare) FROM trips GROUP BY 1");
    }
    String sql = "INSERT INTO trips (id, city) VALUES (?, ?)";
    try (PreparedStatement insert = connection.prepareStatement(sql, new String[] {"leg"})) {
      insert.setInt(1, RUNS);
      insert.setString(2, "Nowhere");
      insert.executeUpdate();
      print(insert.getGeneratedKeys());
    }
  }

  private static void insert(Connection connection) throws SQLException {
    String sql = "INSERT INTO trips VALUES (?, DEFAULT, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    try (PreparedStatement insert = connection.prepareStatement(sql)) {
      for (int i = 0; i < RUNS; i++) {
        insert.setLong(1, i);
        insert.setString(2, i % 2 == 0 ? "Oslo" : "L'Aquila");
        insert.setBigDecimal(3, BigDecimal.valueOf(125L * i, 2));
        insert.setDouble(4, i / 4.0);
        insert.setBoolean(5, i % 3 == 0);
        insert.setObject(6, LocalDate.of(2024, 2, 20 + i));
        insert.setObject(7, OffsetDateTime.parse("2024-02-29T12:00:00.25+02:00").plusHours(i));
        insert.setBytes(8, new byte[] {0, (byte) i});
        insert.setArray(9, connection.createArrayOf("int4", new Integer[] {i, null}));
        insert.setObject(10, "{\"n\": " + i + "}", Types.OTHER);
        insert.addBatch();
      }
      System.out.println(Arrays.toString(insert.executeBatch()));
    }
  }

  private static void read(Connection connection) throws SQLException {
    try (PreparedStatement select =
        connection.prepareStatement("SELECT * FROM trips WHERE id = ? AND city <> ?")) {
      for (int i = 0; i <= RUNS; i++) {
        select.setLong(1, i);
        select.setString(2, "");
        print(select.executeQuery());
      }
    }
    connection.setAutoCommit(false);
    try (PreparedStatement select =
        connection.prepareStatement("SELECT * FROM fares WHERE sum > ? ORDER BY city")) {
      ResultSetMetaData columns = select.getMetaData();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        System.out.println(columns.getColumnLabel(i) + " " + columns.getColumnClassName(i));
      }
      System.out.println(select.getParameterMetaData().getParameterTypeName(1));
      select.setFetchSize(1);
      select.setBigDecimal(1, BigDecimal.ONE);
      print(select.executeQuery());
    }
    connection.setAutoCommit(true);
  }

  private static void introspect(Connection connection) throws SQLException {
    DatabaseMetaData meta = connection.getMetaData();
    System.out.println(connection.getSchema() + " " + connection.getTransactionIsolation());
    System.out.println(connection.isValid(0) + " " + meta.getMaxTableNameLength());
    System.out.println(meta.getSQLKeywords().contains("vacuum"));
    print(meta.getSchemas(null, "p%"), "TABLE_SCHEM");
    print(meta.getTables(null, "public", "%", null));
    print(meta.getColumns(null, "public", "%", "%"));
    print(meta.getPrimaryKeys(null, "public", "trips"));
    print(meta.getBestRowIdentifier(null, "public", "trips", 0, false));
    print(
        meta.getIndexInfo(null, "public", "trips", false, true),
        "INDEX_NAME",
        "NON_UNIQUE",
        "ORDINAL_POSITION",
        "COLUMN_NAME",
        "ASC_OR_DESC");
    print(meta.getImportedKeys(null, "public", "trips"));
    print(meta.getExportedKeys(null, "public", "trips"));
    print(meta.getFunctions(null, "public", "%"), "FUNCTION_NAME", "FUNCTION_TYPE");
    print(meta.getFunctionColumns(null, "public", "miles", "%"), "COLUMN_NAME", "TYPE_NAME");
    print(meta.getProcedures(null, "public", "%"));
    print(meta.getUDTs(null, "public", "no%", null));
    print(meta.getTablePrivileges(null, "public", "trips"), "GRANTEE", "PRIVILEGE");
    try (ResultSet types = meta.getTypeInfo()) {
      while (types.next()) {
        if (types.getString("TYPE_NAME").equals("numeric")) {
          System.out.println(types.getInt("DATA_TYPE") + " " + types.getInt("PRECISION"));
        }
      }
    }
  }

  /** Prints some columns of each row, or all if none is named, and closes the result. */
  private static void print(ResultSet rows, String... columns) throws SQLException {
    try (rows) {
      int count = columns.length > 0 ? columns.length : rows.getMetaData().getColumnCount();
      while (rows.next()) {
        StringJoiner line = new StringJoiner("|");
        for (int i = 0; i < count; i++) {
          Object value = columns.length > 0 ? rows.getObject(columns[i]) : rows.getObject(i + 1);
          line.add(value instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(value));
        }
        System.out.println(line);
      }
    }
  }
}
