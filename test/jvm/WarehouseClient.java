import java.math.BigDecimal;
import java.security.Permission;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;

/** Databricks' JDBC driver against the warehouse door. Prints a line for each case: its name, a tab, and what it gave. */
@SuppressWarnings("removal")
public class WarehouseClient {
  static final Set<String> refused = new ConcurrentSkipListSet<>();

  public static void main(String[] args) throws Exception {
    String url = args[0], token = args[2], endless = args[3];
    allowOnly(Integer.parseInt(args[1]));
    if (args[3].equals("--only")) {
      try (Connection c = DriverManager.getConnection(url, "token", token)) {
        for (String sql : Arrays.copyOfRange(args, 4, args.length)) report(sql, () -> query(c, sql));
      }
      finish();
    }
    try (Connection c = DriverManager.getConnection(url + ";UseQueryForMetadata=0", "token", token)) {
      report("people", () -> query(c, "SELECT * FROM people ORDER BY id"));
      report("empty", () -> query(c, "SELECT * FROM people WHERE id > 9"));
      report("typed", () -> query(c, "SELECT * FROM typed ORDER BY id"));
      report("nested", () -> query(c, "SELECT * FROM nested ORDER BY id"));
      report("limited", () -> {
        try (Statement s = c.createStatement()) {
          s.setMaxRows(1);
          return rows(s.executeQuery("SELECT * FROM typed ORDER BY id"));
        }
      });
      report("paged", () -> {
        long count = 0;
        try (Statement s = c.createStatement(); ResultSet r = s.executeQuery("SELECT * FROM big ORDER BY n")) {
          while (r.next()) if (r.getLong("n") != count++) return "out of order";
        }
        return count;
      });
      report("prepared", () -> {
        try (PreparedStatement s = c.prepareStatement("SELECT id, ? AS d, ? AS t, ? AS s FROM people WHERE id = ?")) {
          s.setBigDecimal(1, new BigDecimal("-1234567890123456789012345678.0123456789"));
          s.setTimestamp(2, Timestamp.valueOf("2024-05-01 12:00:00.123456"));
          s.setString(3, "' OR ''='");
          s.setLong(4, 3);
          return rows(s.executeQuery());
        }
      });
      report("insert", () -> {
        try (PreparedStatement s = c.prepareStatement("INSERT INTO notes VALUES (?, ?), (2, 'b')")) {
          s.setInt(1, 1);
          s.setNull(2, Types.VARCHAR);
          return s.executeUpdate();
        }
      });
      report("context", () -> {
        c.setCatalog("c");
        c.setSchema("s");
        return List.of(c.getCatalog(), c.getSchema(), c.isValid(5));
      });
      report("hidden column", () -> query(c, "SELECT ssn FROM people"));
      report("hidden table", () -> query(c, "SELECT * FROM c.private.plans"));
      report("cancelled", () -> {
        try (Statement s = c.createStatement()) {
          CompletableFuture.delayedExecutor(3, TimeUnit.SECONDS).execute(() -> report("cancel", () -> {
            s.cancel();
            return "sent";
          }));
          return rows(s.executeQuery(endless));
        }
      });
      metadata("calls", c.getMetaData());
    }
    try (Connection c = DriverManager.getConnection(url + ";UseQueryForMetadata=1", "token", token)) {
      metadata("SHOW", c.getMetaData());
    }
    finish();
  }

  static void finish() {
    report("refused connections", () -> refused);
    System.exit(0);
  }

  static void metadata(String by, DatabaseMetaData m) {
    report("catalogs by " + by, () -> rows(m.getCatalogs(), "TABLE_CAT"));
    report("schemas by " + by, () -> rows(m.getSchemas("c", "%"), "TABLE_CATALOG", "TABLE_SCHEM"));
    report("tables by " + by, () -> rows(m.getTables(null, null, "p%", null), "TABLE_NAME", "TABLE_TYPE", "REMARKS"));
    report("columns by " + by, () -> rows(m.getColumns("c", "s", "pe_ple", "%"),
        "ORDINAL_POSITION", "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "IS_NULLABLE"));
    report("decimal by " + by, () -> rows(m.getColumns("c", "s", "typed", "exact"), "COLUMN_SIZE", "DECIMAL_DIGITS"));
    report("functions by " + by, () -> rows(m.getFunctions("c", "s", "row\\_n%"), "FUNCTION_NAME"));
    report("keys by " + by, () -> rows(m.getPrimaryKeys("c", "s", "people")) + rows(m.getImportedKeys("c", "s", "people")));
  }

  static String query(Connection c, String sql) throws SQLException {
    try (Statement s = c.createStatement()) {
      return rows(s.executeQuery(sql));
    }
  }

  static String rows(ResultSet r, String... names) throws SQLException {
    List<List<Object>> rows = new ArrayList<>();
    while (r.next()) {
      List<Object> row = new ArrayList<>();
      for (String name : names) row.add(r.getObject(name));
      for (int i = 1; names.length == 0 && i <= r.getMetaData().getColumnCount(); i++)
        row.add(r.getObject(i) instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : r.getObject(i));
      rows.add(row);
    }
    return rows.toString();
  }

  static void report(String name, Callable<Object> work) {
    Object outcome;
    try {
      outcome = work.call();
    } catch (Exception e) {
      outcome = (e instanceof SQLException failure ? failure.getSQLState() : "") + " " + e;
    }
    System.out.println(name + "\t" + outcome.toString().replace('\n', ' '));
  }

  /** Telemetry, token federation and cloud downloads are off. Whatever else the driver tries gets no connection. */
  static void allowOnly(int weirPort) {
    System.setSecurityManager(new SecurityManager() {
      @Override public void checkPermission(Permission permission) {}

      @Override public void checkPermission(Permission permission, Object context) {}

      @Override public void checkConnect(String host, int port) {
        // A port of -1 stands for looking the name up.
        if (host.equals("127.0.0.1") && (port == weirPort || port == -1)) return;
        refused.add(host + ":" + port);
        throw new SecurityException("The driver turned to " + host + ":" + port);
      }
    });
  }
}
