package dev.pawl.session;

import com.google.common.base.Throwables;
import com.google.common.primitives.Bytes;
import dev.pawl.definition.Folder;
import dev.pawl.session.RandomFile.Form;
import dev.pawl.session.RandomFile.Trait;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The files half of the sessions generator. A random file must give exactly its rows, or a refusal that names the
 * setting which then does; what Pawl writes of those rows must read back; and cut at any byte, the file must fail
 * unless what is left is a whole file of its format.
 */
public final class CutsGenerator implements Generator<RandomFile> {
    private static final String NAMES_A_SETTING = "(?s).*(delimiter|skip-rows|empty-rows|width-unit|allow-empty).*";

    private final Workshop shop = Workshop.inThisJvm().begin();
    private final Map<String, Integer> outcomes = new TreeMap<>();

    /** How reading a file ended: with rows, or with an error. */
    private record Reading(List<List<String>> rows, String error) {}

    private static final class Wrong extends Exception {
        private static final long serialVersionUID = 1;

        Wrong(String what, Object got) {
            super(what + ": " + got);
        }
    }

    CutsGenerator() throws IOException {}

    public static void main(String[] arguments) throws Exception {
        new CutsGenerator().campaign(arguments);
    }

    @Override
    public RandomFile make(Random random) {
        return RandomFile.of(random);
    }

    @Override
    public Optional<String> fault(RandomFile file) throws IOException, SQLException {
        try {
            List<byte[]> members = file.form() == Form.PARQUET ? List.of(parquet(file)) : file.members();
            Files.write(path("in", file), Bytes.concat(members.toArray(byte[][]::new)));
            RandomFile readable = readWhole("in", file, isDoubtful(file));
            cutEverywhere(readable, members);
            writeAndReadBack(file);
            if (file.form() == Form.PARQUET) {
                readBesideOtherTypes(file);
            }
            count(file.form() + " files");
            return Optional.empty();
        } catch (Wrong e) {
            return Optional.of(e.getMessage());
        } catch (RuntimeException e) {
            return Optional.of(Throwables.getStackTraceAsString(e));
        }
    }

    @Override
    public List<RandomFile> simpler(RandomFile file) {
        Stream<RandomFile> shorter = IntStream.range(0, file.rows().size()).mapToObj(dropped -> {
            List<List<String>> rows = new ArrayList<>(file.rows());
            rows.remove(dropped);
            return file.withRows(rows);
        });
        return Stream.concat(shorter, file.traits().stream().map(trait -> file.with(trait, false)))
                .toList();
    }

    @Override
    public String summary() {
        return outcomes.toString();
    }

    @Override
    public void close() throws IOException {
        shop.close();
    }

    /** Whether another table could have given the same bytes, so that Pawl may ask which is meant. */
    private static boolean isDoubtful(RandomFile file) {
        boolean hasEmptyRow =
                file.rows().stream().anyMatch(row -> row.stream().allMatch(value -> value == null || value.isBlank()));
        return switch (file.form()) {
            case CSV -> hasEmptyRow || (file.is(Trait.TITLE) && !file.is(Trait.DECLARED)) || hasOtherDelimiter(file);
            case FIXED -> file.is(Trait.WIDTHS_IN_BYTES) && !file.text().matches("\\p{ASCII}*");
            case JSON, JSONL, PARQUET -> false;
        };
    }

    /** Whether a value could be split at one, with no header of several names to show the right one. */
    private static boolean hasOtherDelimiter(RandomFile file) {
        return (file.columns().size() == 1 || file.is(Trait.NO_HEADER))
                && file.rows().stream()
                        .flatMap(List::stream)
                        .anyMatch(value -> value != null && value.matches("(?s)( |.*[,;|\t]).*"));
    }

    /** Gives the file with the settings that read it. */
    private RandomFile readWhole(String stem, RandomFile file, boolean doubtful) throws IOException, Wrong {
        Reading reading = load(source(stem, file), file.columns());
        if (file.form() != Form.PARQUET
                && file.text().matches("[\r\n]*")
                && reading.error().contains("allow-empty")) {
            count("refused as empty");
            return file;
        }
        if (doubtful && !file.is(Trait.SPELLED_OUT) && reading.error().matches(NAMES_A_SETTING)) {
            count("asked for a setting");
            return readWhole(stem, file.with(Trait.SPELLED_OUT, true), false);
        }
        if (!reading.error().isEmpty() || !reading.rows().equals(file.rows())) {
            throw new Wrong("the whole of " + source(stem, file) + " gave", reading);
        }
        return file;
    }

    private void cutEverywhere(RandomFile file, List<byte[]> members) throws IOException, Wrong {
        byte[] whole = Bytes.concat(members.toArray(byte[][]::new));
        Folder folder = SourceAlone.folder(source("cut", file));
        for (int length = 0; length < whole.length; length++) {
            Files.write(path("cut", file), Arrays.copyOf(whole, length));
            Optional<List<List<String>>> rows = readSource(folder, path("cut", file));
            count(rows.isEmpty() ? "cuts that failed" : "cuts that left a whole file");
            if (rows.isPresent() && !mayGive(file, textLeft(file, members, length), rows.get())) {
                throw new Wrong("cut to " + length + " of " + whole.length + " bytes, it gave", rows.get());
            }
        }
    }

    /** The text in the first bytes of a file; empty where they end inside a character, or inside what is packed. */
    private static String textLeft(RandomFile file, List<byte[]> members, int length) {
        if (file.form() == Form.PARQUET || file.is(Trait.GZIP)) {
            return length == members.get(0).length ? file.before(file.rows().size() / 2) : "";
        }
        String text = file.text();
        return IntStream.rangeClosed(0, text.codePointCount(0, text.length()))
                .mapToObj(characters -> text.substring(0, text.offsetByCodePoints(0, characters)))
                .filter(start -> file.encode(start).length == length)
                .findFirst()
                .orElse("");
    }

    /** Whether the start of a file is a whole file with these rows, as far as its format can tell. */
    private static boolean mayGive(RandomFile file, String left, List<List<String>> rows) {
        // No text, or none that shows a row, is an empty input.
        if (left.isBlank() && rows.isEmpty()) {
            return false;
        }
        if (file.form() == Form.JSON) {
            return left.strip().equals(file.text().strip()) && rows.equals(file.rows());
        }
        int ended = (int) IntStream.range(0, file.rows().size())
                .filter(row -> left.length()
                        >= file.before(row).length()
                                + Math.max(1, file.line(row).length()))
                .count();
        // With no header, the start of a first row may be a whole row that has another delimiter.
        if (ended == 0
                && file.form() == Form.CSV
                && file.is(Trait.NO_HEADER)
                && !file.is(Trait.SPELLED_OUT)
                && left.replace(file.delimiter(), "").matches("(?s).*[,;|\t].*")) {
            return rows.size() <= 1;
        }
        String rest = left.substring(Math.min(left.length(), file.before(ended).length()));
        if (rows.size() < ended || !rows.subList(0, ended).equals(file.rows().subList(0, ended))) {
            return false;
        }
        if (rows.size() == ended) {
            return file.form() == Form.CSV ? rest.isBlank() : rest.isEmpty();
        }
        // Nothing marks the end of a CSV row's last field, unless that is quoted.
        int last = file.columns().size() - 1;
        return file.form() == Form.CSV
                && rows.size() == ended + 1
                && !rest.isEmpty()
                && rows.get(ended)
                        .subList(0, last)
                        .equals(file.rows().get(ended).subList(0, last))
                && rest.chars().filter(each -> each == '"').count() % 2 == 0
                && rest.length()
                        >= file.line(ended).length()
                                - file.field(file.rows().get(ended).get(last)).length();
    }

    private void writeAndReadBack(RandomFile file) throws IOException, SQLException, Wrong {
        if (file.rows().isEmpty()) {
            return;
        }
        shop.write("rows.jsonl", asJsonLines(file));
        Result result = shop.load(
                        "sources: {a: {file: rows.jsonl}}\ntargets: [{file: own.%s%s}]", file.name(), file.layout())
                .run();
        Object read = result.getStatus() == Status.SUCCEEDED ? OtherReader.read(path("own", file), file) : result;
        if (!read.equals(file.rows())) {
            throw new Wrong("written by Pawl, another reader found", read);
        }
        // Only empty lines at the very end could as well be left over from a spreadsheet or an editor.
        int doubtfulEnd = Math.min(2, file.columns().size());
        boolean endsEmpty = file.rows().size() >= doubtfulEnd
                && file.rows().stream()
                        .skip(file.rows().size() - doubtfulEnd)
                        .flatMap(List::stream)
                        .allMatch(Objects::isNull);
        boolean doubtful = file.form() == Form.CSV && (endsEmpty || hasOtherDelimiter(file));
        RandomFile own = file.with(Trait.TITLE, false);
        if (doubtful && !own.is(Trait.SPELLED_OUT)) {
            own = new RandomFile(own.form(), own.encoding(), ",", own.traits(), own.columns(), own.rows());
        }
        readWhole("own", own, doubtful);
    }

    /** Each number comes back as it was, in whichever order files of whole numbers and of fractions are read. */
    private void readBesideOtherTypes(RandomFile file) throws IOException, SQLException, Wrong {
        List<String> kinds = List.of("7::SMALLINT", "9007199254740993", "10.75::DOUBLE", "1.125", "0.5::FLOAT");
        int first = Math.floorMod(file.rows().hashCode(), kinds.size());
        List<String> values =
                List.of(kinds.get(first), kinds.get((first + file.columns().size()) % kinds.size()));
        for (int at = 0; at < values.size(); at++) {
            OtherReader.duckDb("COPY (SELECT %s AS n) TO '%s'".formatted(values.get(at), path("day" + at, file)));
        }
        Reading reading = load("{file: 'day*.parquet'}", List.of("n"));
        List<String> read = reading.rows().stream()
                .map(row -> row.get(0).replaceFirst("\\.0+$|(\\.\\d*[1-9])0+$", "$1"))
                .toList();
        if (!read.equals(
                values.stream().map(value -> value.replaceFirst("::.*", "")).toList())) {
            throw new Wrong("files of " + values + " gave", reading);
        }
    }

    private byte[] parquet(RandomFile file) throws IOException, SQLException {
        String types = file.columns().stream()
                .map(name -> name + (RandomFile.isNumber(name) ? ": 'BIGINT'" : ": 'VARCHAR'"))
                .collect(Collectors.joining(", "));
        OtherReader.duckDb("COPY (FROM read_json('%s', format = 'newline_delimited', columns = {%s})) TO '%s'"
                .formatted(shop.write("rows.jsonl", asJsonLines(file)), types, path("in", file)));
        return Files.readAllBytes(path("in", file));
    }

    private static String asJsonLines(RandomFile file) {
        return file.rows().stream().map(row -> file.object(row) + "\n").collect(Collectors.joining());
    }

    private static String source(String stem, RandomFile file) {
        boolean spelledOut = file.is(Trait.SPELLED_OUT) && (file.form() == Form.CSV || file.form() == Form.FIXED);
        return "{file: %s.%s%s%s%s}"
                .formatted(
                        stem,
                        file.name(),
                        file.layout(),
                        spelledOut ? ", empty-rows: keep" : "",
                        spelledOut && file.is(Trait.TITLE) ? ", skip-rows: 1" : "");
    }

    private Reading load(String source, List<String> columns) throws IOException {
        Result result = shop.load("sources: {a: %s}\ntargets: [{file: out.jsonl}]", source)
                .run();
        return result.getStatus() == Status.SUCCEEDED
                ? new Reading(OtherReader.jsonLines(shop.read("out.jsonl"), columns), "")
                : new Reading(List.of(), result.getError());
    }

    /** Empty if that fails. */
    private Optional<List<List<String>>> readSource(Folder folder, Path file) throws IOException {
        try {
            return Optional.of(SourceAlone.rows(shop, folder, file, RejectSink.NONE));
        } catch (SessionException refused) {
            return Optional.empty();
        }
    }

    private Path path(String stem, RandomFile file) {
        return shop.directory.resolve(stem + "." + file.name());
    }

    private void count(String outcome) {
        outcomes.merge(outcome, 1, Integer::sum);
    }
}
