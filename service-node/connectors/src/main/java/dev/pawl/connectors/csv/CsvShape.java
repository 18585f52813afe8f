package dev.pawl.connectors.csv;

import com.google.common.collect.Lists;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.Headers;
import dev.pawl.spi.text.TextLayout;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A CSV file's delimiter, and the lines above its header, as far as the layout leaves them open. A line is passed over
 * only if a later one names columns that the session knows. Where the file could be read in two ways, it is refused.
 *
 * @param skippedLines lines before the header, or before the first row where there is none
 * @param width the fields of the first line after those that is not empty; 0 if there is none
 * @param isSheet the skipped lines show that a spreadsheet saved it
 */
public record CsvShape(String delimiter, long skippedLines, int width, boolean isSheet) {
    public static final int SAMPLE_BYTES = 64 << 10;

    private static final List<String> DELIMITERS = List.of(",", ";", "\t", "|");

    /** Excel writes and obeys such a first line. */
    private static final Pattern NAMED_DELIMITER = Pattern.compile("(?i)\"?sep=([^\r\n])\"?[\r\n]");

    /**
     * @param used the cells up to the last that holds anything
     * @param known how many different names of the session's it has
     */
    private record Row(long line, List<String> cells, int used, long known, boolean malformed, boolean ended) {
        long filled() {
            return Headers.filled(cells);
        }

        /** As in "a, b, c", where the blank may be part of the delimiter. */
        boolean isSpaced() {
            return cells.size() > 1
                    && !cells.get(0).startsWith(" ")
                    && cells.stream().skip(1).allMatch(cell -> cell.startsWith(" "));
        }
    }

    /**
     * The sample as one delimiter splits it.
     *
     * @param table from the header, or the first row, on; never empty
     * @param wanted the fields that a row is known to have; 0 if that is not known
     */
    private record Reading(String delimiter, List<Row> above, List<Row> table, int wanted) {
        Row first() {
            return table.get(0);
        }

        long known() {
            return first().known();
        }

        /** The rows that it splits into as many fields as it should. */
        long agreeing() {
            return agreeingRows().count();
        }

        /** Whether it is as good as another but for a last line with no line end, which may be cut short. */
        boolean rivals(Reading best) {
            long whole = agreeingRows().filter(Row::ended).count();
            return known() == best.known()
                    && ((agreeing() > 0 && agreeing() == best.agreeing())
                            || (whole > 0
                                    && whole
                                            == best.agreeingRows()
                                                    .filter(Row::ended)
                                                    .count()));
        }

        private Stream<Row> agreeingRows() {
            int width = wanted > 0 ? wanted : first().cells().size();
            return width == 1 || (wanted == 0 && first().malformed())
                    ? Stream.empty()
                    : table.stream().filter(row -> row.cells().size() == width && !row.malformed());
        }

        boolean isSpaced() {
            return first().isSpaced()
                    && 2 * table.stream().filter(Row::isSpaced).count() > table.size();
        }

        /** A row that is wider than the first, if the first could be a title for that. */
        @Nullable
        Row wider(boolean cutsLongRows) {
            List<Row> wider = table.stream()
                    .filter(row -> row.used() > first().used() && !row.malformed())
                    .toList();
            if (wider.isEmpty()) {
                return null;
            }
            boolean lone = first().filled() <= 1;
            boolean most = 2 * wider.size() > table.size() - 1;
            return (lone && wider.get(0) == table.get(1)) || (most && (lone || !cutsLongRows)) ? wider.get(0) : null;
        }
    }

    /**
     * What the session says about the file.
     *
     * @param usualDelimiter that its name suggests
     * @param names those that a header is likely to hold
     * @param columns how many it has, if it has no header; 0 if that is not known
     */
    public record Hints(String file, TextLayout layout, String usualDelimiter, Collection<String> names, int columns) {
        public boolean isHeaded() {
            return !Boolean.FALSE.equals(layout.header());
        }

        boolean seeksHeader() {
            return isHeaded() && layout.skipRows() == null;
        }
    }

    static CsvShape of(byte[] sample, Hints hints) throws IOException {
        TextLayout layout = hints.layout();
        Matcher named = NAMED_DELIMITER.matcher(new String(sample, StandardCharsets.ISO_8859_1));
        boolean isNamed = named.lookingAt();
        String given = layout.layout().get(Csv.DELIMITER).orElse(isNamed ? named.group(1) : null);
        int skipped = Objects.requireNonNullElse(layout.skipRows(), isNamed ? 1 : 0);
        List<String> delimiters = given != null
                ? List.of(given)
                : Stream.concat(Stream.of(hints.usualDelimiter()), DELIMITERS.stream())
                        .distinct()
                        .toList();
        List<Reading> readings = new ArrayList<>();
        for (String delimiter : delimiters) {
            List<Row> rows = rows(sample, delimiter, skipped, hints);
            int header =
                    hints.seeksHeader() ? new Headers(hints.names()).position(Lists.transform(rows, Row::cells)) : 0;
            if (!rows.isEmpty()) {
                int wanted = hints.isHeaded() ? 0 : hints.columns();
                readings.add(
                        new Reading(delimiter, rows.subList(0, header), rows.subList(header, rows.size()), wanted));
            }
        }
        if (readings.isEmpty()) {
            return new CsvShape(delimiters.get(0), skipped, 0, false);
        }
        Reading best = best(readings, hints);
        if (best.known() == 0) {
            requireNoTitle(best, readings, hints);
        }
        boolean spaced = given == null && best.isSpaced();
        if (spaced && !hints.isHeaded()) {
            throw new SessionException(("%s has a blank after each delimiter; set delimiter: \"%s \" to drop those, or"
                            + " delimiter: \"%2$s\" if they belong to the values")
                    .formatted(hints.file(), shown(best.delimiter())));
        }
        return new CsvShape(
                spaced ? best.delimiter() + " " : best.delimiter(),
                hints.isHeaded() ? best.first().line() - 1 : skipped,
                best.first().cells().size(),
                best.above().stream().anyMatch(row -> row.used() < row.cells().size()));
    }

    /** Of readings that are as good as each other, the first has the usual delimiter. */
    private static Reading best(List<Reading> readings, Hints hints) {
        Comparator<Reading> worth = Comparator.comparingLong(Reading::known).thenComparingLong(Reading::agreeing);
        Reading best = readings.stream().max(worth).orElseThrow();
        boolean isNamed =
                !hints.usualDelimiter().equals(",") && best.delimiter().equals(hints.usualDelimiter());
        for (Reading other : readings) {
            if (other != best && other.rivals(best) && !isNamed) {
                throw new SessionException("%s splits as well at \"%s\" as at \"%s\"; set delimiter"
                        .formatted(hints.file(), shown(best.delimiter()), shown(other.delimiter())));
            }
        }
        return best;
    }

    /** With no name to go by, the first line is taken at its word only if nothing speaks against that. */
    private static void requireNoTitle(Reading best, List<Reading> readings, Hints hints) {
        if (best.wanted() > 0) {
            return;
        }
        TextLayout layout = hints.layout();
        // Where the line is one field, it may be that the right delimiter has not been found.
        for (Reading reading : best.agreeing() > 0 ? List.of(best) : readings) {
            Row wider = reading.wider(layout.ragged() == TextLayout.Ragged.SHORT_AND_LONG);
            boolean isOpen = hints.seeksHeader() || (readings.size() > 1 && best.agreeing() == 0);
            if (wider != null && isOpen) {
                throw new SessionException(("%s:%d: split at \"%s\", this line has fewer fields than line %d. If it is"
                                + " a title, set skip-rows: %d, or name the header's columns in columns. If it is not,"
                                + " set skip-rows: %d and delimiter; for one column, to a character that no line holds")
                        .formatted(
                                hints.file(),
                                reading.first().line(),
                                shown(reading.delimiter()),
                                wider.line(),
                                wider.line() - 1,
                                reading.first().line() - 1));
            }
        }
        if (layout.header() == null) {
            Headers.requireName(
                    best.first().cells().get(0),
                    hints.file() + ":" + best.first().line());
        }
    }

    private static String shown(String delimiter) {
        return delimiter.replace("\t", "\\t");
    }

    /** Without empty lines, and without the empty rows that the layout is known to pass over above a header. */
    private static List<Row> rows(byte[] sample, String delimiter, int skipped, Hints hints) throws IOException {
        Headers headers = new Headers(hints.isHeaded() ? hints.names() : List.of());
        boolean skipsEmpty = hints.isHeaded() && !hints.seeksHeader();
        List<Row> rows = new ArrayList<>();
        try (DelimitedRecords records = new DelimitedRecords(
                        new ByteArrayInputStream(sample),
                        "",
                        delimiter,
                        Csv.quote(hints.layout().layout()))
                .multiLine(hints.layout().layout().get(Csv.MULTI_LINE).orElse(true))) {
            records.skipLines(skipped);
            while (rows.size() < Headers.SAMPLE_ROWS && records.next()) {
                if (records.isBlank() && (records.isBareLine() || (skipsEmpty && rows.isEmpty()))) {
                    continue;
                }
                List<String> cells = records.fields();
                int used = cells.size();
                while (used > 0 && cells.get(used - 1).isBlank()) {
                    used--;
                }

                rows.add(
                        new Row(records.line, cells, used, headers.known(cells), records.fault != null, records.ended));
            }
        } catch (SessionException cutShortOrMisread) {
            return rows;
        }
        return rows;
    }
}
