package dev.pawl.spi.contract;

import com.google.common.collect.ImmutableMap;
import dev.pawl.spi.Host;
import dev.pawl.spi.Options;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.Batch;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What every {@link Format} must do. A test asserts that {@link #breaches} is empty. */
public final class FormatContract {
    private static final int MANY_ROWS = 2 * Batch.ROWS + 1;
    private static final Map<String, List<String>> VALUES = ImmutableMap.<String, List<String>>builder()
            .put(
                    "text",
                    List.of(
                            "plain",
                            "",
                            " padded ",
                            "a,b;c|d\te",
                            "\"quoted\" 'too'",
                            "two\nlines",
                            "cr\r\nlf",
                            "<&>=\\",
                            "ä日😀",
                            "NULL",
                            "007",
                            "=1+1"))
            .put("bigint", List.of("0", "-1", "9223372036854775807", "-9223372036854775808"))
            .put("decimal(30,4)", List.of("0.0001", "-12.5000", "12345678901234567890123456.7891"))
            .put("double", List.of("0.1", "-1.5", "1.7976931348623157E308"))
            .put("boolean", List.of("true", "false"))
            .put("date", List.of("2027-01-31", "1900-02-28", "0001-01-01", "9999-12-31"))
            .put("time", List.of("00:00:00", "23:59:59.999999"))
            .put("timestamp", List.of("2027-01-31 23:59:59.123456", "1969-12-31 00:00:00"))
            .put("timestamptz", List.of("2027-01-31 12:00:00+00:00"))
            .put("blob", List.of("\\x00ff0a2c"))
            .build();

    private final Format format;
    private final Host host;
    private final String fileName;
    private Options options = Options.NONE;
    private Options columnOptions = Options.NONE;
    private SqlEngine.@Nullable Starter engines;
    private Predicate<String> exempt = value -> false;
    private boolean showsCuts;

    /** @param fileName of the files that are tried, such as {@code rows.csv} */
    public FormatContract(Format format, Host host, String fileName) {
        this.format = format;
        this.host = host;
        this.fileName = fileName;
    }

    /** The keys that each source and target has, and those that each column has. */
    public FormatContract with(Options ofFile, Options ofColumn) {
        options = ofFile;
        columnOptions = ofColumn;
        return this;
    }

    public FormatContract with(SqlEngine.Starter starter) {
        engines = starter;
        return this;
    }

    /** Leaves out the texts that the format's manual says it does not tell from others. */
    public FormatContract except(String... texts) {
        exempt = List.of(texts)::contains;
        return this;
    }

    /** Says that its files have an end mark, so that no cut may pass unseen. */
    public FormatContract showingCuts() {
        showsCuts = true;
        return this;
    }

    public List<String> breaches() {
        Clauses clauses = new Clauses();
        VALUES.forEach((type, values) -> {
            values.stream()
                    .filter(exempt.negate())
                    .forEach(value -> clauses.check("a " + type + " is kept or refused", () -> keeps(type, value)));
            clauses.check("a NULL " + type + " is kept or refused", () -> keeps(type, null));
        });
        FormatTrial trial = trial("text");
        clauses.check(
                "rows keep their order",
                () -> Clauses.expect(
                        "the rows",
                        rows(1, MANY_ROWS),
                        trial.read(trial.write(null, rows(1, MANY_ROWS))).rows()));
        if (format.appends()) {
            clauses.check(
                    "appended rows follow the old ones",
                    () -> Clauses.expect(
                            "the rows",
                            rows(1, 5),
                            trial.read(trial.write(trial.write(null, rows(1, 3)), rows(4, 5)))
                                    .rows()));
            clauses.check("a file that is cut short is not appended to", () -> appendsToCut(trial));
        }
        clauses.check(
                "a file of no bytes may be allowed",
                () -> Clauses.expect(
                        "the rows", List.of(), trial.read(new byte[0], true).rows()));
        clauses.check(
                "a file of no bytes is refused",
                () -> Clauses.expectFailure("reading", SessionException.class, () -> trial.read(new byte[0])));
        clauses.check("a cut is noticed, or costs only the end", () -> cuts(trial));
        clauses.check("damage is reported as the file's", () -> damage(trial));
        return clauses.breaches();
    }

    private void keeps(String type, @Nullable String value) throws IOException {
        FormatTrial trial = trial(type);
        List<@Nullable String> row = Arrays.asList("1", value);
        // A format that leaves NULLs out must have the column in some row.
        List<List<@Nullable String>> rows = value == null
                ? List.of(
                        row,
                        Arrays.asList(
                                "2", Objects.requireNonNull(VALUES.get(type)).get(0)))
                : List.of(row);
        if (rows.stream().noneMatch(trial::refuses)) {
            Clauses.expect("the rows", rows, trial.read(trial.write(null, rows)).rows());
        }
    }

    private void appendsToCut(FormatTrial trial) throws IOException {
        if (showsCuts) {
            byte[] whole = trial.write(null, rows(1, 3));
            Clauses.expectFailure(
                    "appending",
                    SessionException.class,
                    () -> trial.write(Arrays.copyOf(whole, whole.length * 2 / 3), rows(4, 5)));
        }
    }

    private void cuts(FormatTrial trial) throws IOException {
        List<List<@Nullable String>> rows = rows(1, 4);
        byte[] whole = trial.write(null, rows);
        for (int length = 1; length < whole.length; length += 1 + whole.length / 1000) {
            Optional<List<List<@Nullable String>>> read = accepted(trial, Arrays.copyOf(whole, length));
            if (read.isPresent()) {
                int sure = Math.max(0, read.get().size() - 1);
                Clauses.expect(
                        "the rows of the first " + length + " bytes",
                        showsCuts ? rows : rows.subList(0, sure),
                        showsCuts ? read.get() : read.get().subList(0, sure));
            }
        }
    }

    /** Any other failure than a {@link SessionException} would be reported as a fault in Pawl. */
    private void damage(FormatTrial trial) throws IOException {
        byte[] whole = trial.write(null, rows(1, 4));
        Random random = new Random(1);
        for (int round = 0; round < 60; round++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(whole.length)] = (byte) random.nextInt(256);
            accepted(trial, damaged);
        }
    }

    private static Optional<List<List<@Nullable String>>> accepted(FormatTrial trial, byte[] content)
            throws IOException {
        try {
            return Optional.of(trial.read(content))
                    .filter(read -> read.rejects().isEmpty())
                    .map(FormatTrial.Reading::rows);
        } catch (SessionException refused) {
            return Optional.empty();
        }
    }

    private static List<List<@Nullable String>> rows(int first, int last) {
        return IntStream.rangeClosed(first, last)
                .<List<@Nullable String>>mapToObj(id -> Arrays.asList(Integer.toString(id), "row " + id))
                .toList();
    }

    private FormatTrial trial(String type) {
        Layout layout = new Layout(
                format.name(),
                List.of(
                        new DeclaredColumn("id", "bigint", columnOptions),
                        new DeclaredColumn("v", type, columnOptions)),
                options);
        return engines == null
                ? new FormatTrial(format, host, fileName, layout)
                : new FormatTrial(format, host, fileName, layout, engines);
    }
}
