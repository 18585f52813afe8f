package dev.pawl.session.source;

import dev.pawl.definition.Layout;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A CSV file's delimiter, and the lines above its header, as far as the layout leaves them open. Neither choice can
 * change a value: a wrong one gives columns that the session does not know, or rows of the wrong length.
 *
 * @param skippedLines lines before the header, or before the first row where there is none
 */
record CsvShape(String delimiter, long skippedLines) {
    static final int SAMPLE_BYTES = 64 << 10;

    private static final int SAMPLE_ROWS = 50;
    private static final List<String> DELIMITERS = List.of(",", ";", "\t", "|");

    /** Excel writes and obeys such a first line. */
    private static final Pattern NAMED_DELIMITER = Pattern.compile("(?i)\"?sep=([^\r\n])\"?[\r\n]");

    private record Row(long line, List<String> cells, long filled, long known) {}

    /** How well the sample reads with one delimiter. */
    private record Reading(CsvShape shape, long known, long agreeing, int width) {}

    /** @param names those that the header is likely to hold */
    static CsvShape of(byte[] sample, Layout layout, Collection<String> names) throws IOException {
        Matcher named = NAMED_DELIMITER.matcher(new String(sample, StandardCharsets.ISO_8859_1));
        boolean isNamed = named.lookingAt();
        String given = layout.delimiter() == null && isNamed ? named.group(1) : layout.delimiter();
        int skipped = Objects.requireNonNullElse(layout.skipRows(), isNamed ? 1 : 0);
        boolean seeksHeader = layout.skipRows() == null && !Boolean.FALSE.equals(layout.header());
        Set<String> known = names.stream().map(Field::looseName).collect(Collectors.toSet());
        List<Reading> readings = new ArrayList<>();
        for (String delimiter : given == null ? DELIMITERS : List.of(given)) {
            List<Row> rows = rows(sample, delimiter, layout.quote(), skipped, known);
            if (rows.isEmpty()) {
                readings.add(new Reading(new CsvShape(delimiter, skipped), 0, 0, 0));
                continue;
            }
            List<Row> table = rows.subList(seeksHeader ? header(rows) : 0, rows.size());
            Row first = table.get(0);
            int width = first.cells().size();
            long agreeing =
                    table.stream().filter(row -> row.cells().size() == width).count();

            boolean spaced = given == null
                    && isSpaced(first)
                    && 2 * table.stream().filter(CsvShape::isSpaced).count() > table.size();
            CsvShape shape = new CsvShape(spaced ? delimiter + " " : delimiter, first.line() - 1);
            readings.add(new Reading(shape, first.known(), width > 1 ? agreeing : 0, width));
        }
        return readings.stream()
                .max(Comparator.comparingLong(Reading::known)
                        .thenComparingLong(Reading::agreeing)
                        .thenComparingInt(Reading::width))
                .orElseThrow()
                .shape();
    }

    /** The first row with expected names that is wider than all above it; or else the first that is no title. */
    private static int header(List<Row> rows) {
        long widest = 0;
        int named = -1;
        for (int position = 0; position < rows.size(); position++) {
            Row row = rows.get(position);
            if (row.filled() > widest
                    && row.known() > (named < 0 ? 0 : rows.get(named).known())) {
                named = position;
            }
            widest = Math.max(widest, row.filled());
        }
        if (named >= 0
                && (rows.get(named).filled() > 1 || named == 0 && rows.get(0).known() == 1)) {
            return named;
        }
        int first = 0;
        while (first < rows.size() && isTitle(rows.get(first))) {
            first++;
        }
        boolean isTable = first < rows.size()
                && rows.stream().filter(CsvShape::isTitle).count() - first <= (rows.size() - first) / 2
                && rows.get(first).cells().stream()
                        .anyMatch(cell -> cell.codePoints().anyMatch(Character::isLetter));
        return isTable ? first : Math.max(named, 0);
    }

    /** As in "a, b, c", where the blank is part of the delimiter. */
    private static boolean isSpaced(Row row) {
        return row.cells().size() > 1
                && !row.cells().get(0).startsWith(" ")
                && row.cells().stream().skip(1).allMatch(cell -> cell.startsWith(" "));
    }

    private static boolean isTitle(Row row) {
        return row.filled() == 1 && !row.cells().get(0).isBlank();
    }

    private static List<Row> rows(byte[] sample, String delimiter, String quote, int skipped, Set<String> known)
            throws IOException {
        List<Row> rows = new ArrayList<>();
        try (CsvRecords records = new CsvRecords(new ByteArrayInputStream(sample), "", delimiter, quote)) {
            records.skipLines(skipped);
            while (rows.size() < SAMPLE_ROWS && records.next()) {
                if (!records.isBlankFrom(0)) {
                    List<String> cells = records.fields();
                    long filled = cells.stream().filter(cell -> !cell.isBlank()).count();
                    long matches = cells.stream()
                            .filter(cell -> known.contains(Field.looseName(cell)))
                            .count();
                    rows.add(new Row(records.line, cells, filled, matches));
                }
            }
        } catch (SessionException cutShortOrMisread) {
            return rows;
        }
        return rows;
    }
}
