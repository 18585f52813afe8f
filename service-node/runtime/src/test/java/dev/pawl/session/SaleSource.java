package dev.pawl.session;

import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/** The ways in which the same sales can be stored for a session to read. None is written by Pawl. */
enum SaleSource {
    CSV("csv", ""),
    GZIP("csv.gz", ""),
    GERMAN("csv", ", date-format: dd/MM/yyyy, decimal-separator: ',', thousands-separator: '.'"),
    AMERICAN("csv", ", date-format: MM/dd/yyyy"),
    JSON_LINES("jsonl", ", allow-empty: true"),
    JSON("json", ""),
    FIXED("dat", ", format: fixed, allow-empty: true"),
    PARQUET("parquet", ""),
    POSTGRESQL(null, ""),
    MARIADB(null, ""),
    SQLITE(null, "");

    private static final String TYPES =
            ", columns: {id: bigint, region: text, amount: 'decimal(14,2)', day: date, note: text, slot: integer}";
    private static final String WIDTHS = ", columns: {id: {type: bigint, width: 9}, region: {type: text, width: 6},"
            + " amount: {type: 'decimal(14,2)', width: 9}, day: {type: date, width: 10},"
            + " note: {type: text, width: 12}, slot: {type: integer, width: 3}}";
    private static final String HEADER = "id,region,amount,day,note,slot\n";

    private final String extension;
    private final String layout;

    SaleSource(String extension, String layout) {
        this.extension = extension;
        this.layout = layout;
    }

    boolean isFile() {
        return extension != null;
    }

    /** Makes the table, with the given further column or constraint, and fills it. */
    static void fill(TestDatabase database, String table, String more, List<Sale> sales) {
        database.execute(
                "DROP TABLE IF EXISTS " + table, "CREATE TABLE %s (%s%s)".formatted(table, Sale.COLUMNS, more));
        for (int from = 0; from < sales.size(); from += 5000) {
            database.execute("INSERT INTO %s (id, region, amount, day, note, slot) VALUES %s"
                    .formatted(
                            table,
                            sales.subList(from, Math.min(from + 5000, sales.size())).stream()
                                    .map(Sale::sql)
                                    .collect(Collectors.joining(","))));
        }
    }

    /** Writes the sales into so many files of the directory {@code name}, and gives the source's YAML. */
    String write(Path work, String name, List<Sale> sales, int files, boolean typed) throws IOException, SQLException {
        Files.createDirectory(work.resolve(name));
        int count = Math.max(1, Math.min(files, sales.size()));
        for (int file = 0; file < count; file++) {
            List<Sale> part = sales.subList(file * sales.size() / count, (file + 1) * sales.size() / count);
            write(work.resolve(name).resolve(file + "." + extension), part);
        }
        boolean needsTypes = typed || (sales.isEmpty() && extension.startsWith("json"));
        return "{file: '%s/*.%s'%s%s}"
                .formatted(name, extension, layout, this == FIXED ? WIDTHS : needsTypes ? TYPES : "");
    }

    private void write(Path file, List<Sale> sales) throws IOException, SQLException {
        String lines = sales.stream().map(this::line).collect(Collectors.joining(this == JSON ? "," : ""));
        String text = switch (this) {
            case GERMAN -> HEADER.replace(',', ';') + lines;
            case JSON -> "[" + lines + "]";
            case JSON_LINES, FIXED -> lines;
            default -> HEADER + lines;
        };
        Path written = this == PARQUET ? Path.of(file + ".csv") : file;
        try (OutputStream raw = Files.newOutputStream(written);
                OutputStream out = this == GZIP ? new GZIPOutputStream(raw) : raw) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        }
        if (this == PARQUET) {
            try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                    Statement statement = duck.createStatement()) {
                statement.execute("CREATE TABLE t (%s); COPY t FROM '%s' (HEADER, AUTO_DETECT false); COPY t TO '%s'"
                        .formatted(Sale.COLUMNS, written, file));
            }
        }
    }

    private String line(Sale sale) {
        String form = switch (this) {
            case GERMAN -> "%d;%s;%s;%s;%s;%d\n";
            case JSON, JSON_LINES ->
                "{\"id\": %d, \"region\": \"%s\", \"amount\": %s, \"day\": \"%s\", \"note\": "
                        + (sale.note() == null ? "null%s" : "\"%s\"") + ", \"slot\": %d}\n";
            case FIXED -> "%9d%-6s%9s%s%-12s%3d\n";
            default -> "%d,%s,%s,%s,%s,%d\n";
        };
        String days = this == GERMAN ? "dd/MM/yyyy" : this == AMERICAN ? "MM/dd/yyyy" : "yyyy-MM-dd";
        return form.formatted(
                sale.id(),
                sale.region(),
                this == GERMAN
                        ? new DecimalFormat("#,##0.00", new DecimalFormatSymbols(Locale.GERMANY)).format(sale.amount())
                        : sale.amount(),
                DateTimeFormatter.ofPattern(days).format(sale.day()),
                Objects.requireNonNullElse(sale.note(), ""),
                sale.slot());
    }
}
