package dev.pawl.app.authoring;

import com.google.gson.JsonPrimitive;
import dev.pawl.api.Refusal;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.expression.Template;
import dev.pawl.session.batch.Preview;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One side of a comparison, as a session whose target's rows are taken. A file or a table is the source of a plain
 * copy.
 *
 * @param mapped it is a session of the user's
 */
record ComparedSide(
        String written, Preview preview, SessionContext context, Session session, int target, boolean mapped) {
    private static final Pattern SESSION = Pattern.compile("(.+\\.ya?ml)(?::([^:]+)(?::(.+))?)?");
    private static final Pattern TABLE = Pattern.compile("(?s)([\\p{L}\\w-]+):(?!//)(.+)");

    /** The workflow that a side names, if it does. */
    static Optional<Path> workflow(String written) {
        return Optional.of(SESSION.matcher(written)).filter(Matcher::matches).map(found -> Path.of(found.group(1)));
    }

    static ComparedSide ofSession(String written, TrialOptions trial) throws IOException {
        Matcher parts =
                Optional.of(SESSION.matcher(written)).filter(Matcher::matches).orElseThrow();
        TrialOptions.Chosen chosen = trial.choose(Path.of(parts.group(1)), parts.group(2));
        List<Target> targets = chosen.session().targets();
        String wanted = parts.group(3);
        int[] named = IntStream.range(0, targets.size())
                .filter(at -> targets.get(at).takesRows())
                .filter(at -> wanted == null
                        || wanted.equals(Integer.toString(at + 1))
                        || targets.get(at).name().text().matches("(?i)(.*[./])?" + Pattern.quote(wanted)))
                .toArray();
        if (named.length != 1) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "end " + written + " with one of its targets, by name or number: "
                            + IntStream.range(0, targets.size())
                                    .filter(at -> targets.get(at).takesRows())
                                    .mapToObj(at -> (at + 1) + " "
                                            + targets.get(at).name().text())
                                    .collect(Collectors.joining(", ")));
        }
        return new ComparedSide(
                written,
                new Preview(chosen.context(), chosen.session(), 0),
                chosen.context(),
                chosen.session(),
                named[0],
                true);
    }

    /**
     * @param connections a connections.yaml, which need not exist for a file
     * @param keys of a file source
     * @param like a target whose layout a file has, where the keys say nothing else
     */
    static ComparedSide ofData(
            String written, TrialOptions trial, Path connections, Map<String, String> keys, Optional<Target.File> like)
            throws IOException {
        Matcher table = TABLE.matcher(written);
        boolean isTable = table.matches() && Files.notExists(Path.of(written.replace("\0", "")));
        Map<String, String> files = new HashMap<>();
        Map<String, String> source = new LinkedHashMap<>();
        if (isTable) {
            if (Files.notExists(connections)) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "there is no file " + written + ", and no " + connections + " for the connection "
                                + table.group(1) + "; give --connections");
            }
            files.put(Definitions.CONNECTIONS_FILE, Files.readString(connections));
            source.put("connection", quoted(table.group(1)));
            source.put(
                    table.group(2).matches("(?is)\\s*(select|with)\\s.*") ? "query" : "table", quoted(table.group(2)));
        } else {
            source.put(
                    "file",
                    quoted(Template.literal(Path.of(written).toAbsolutePath().toString())
                            .text()));
            keys.forEach((key, value) -> source.put(key, value.matches("[{\\[].*[]}]") ? value : quoted(value)));
        }
        files.put(
                "compare",
                "{workflow: compare, tasks: {side: {session: {targets: [{file: unwritten.parquet}], sources: {side: {"
                        + source.entrySet().stream()
                                .map(each -> quoted(each.getKey()) + ": " + each.getValue())
                                .collect(Collectors.joining(", "))
                        + "}}}}}}");
        Folder folder = trial.folder("compare", files);
        Session read = folder.workflow("compare")
                .orElseThrow()
                .allTasks()
                .get(0)
                .session()
                .orElseThrow();
        Session session = like.filter(target -> !isTable)
                .map(target -> read.readingAs(target.layout()))
                .orElse(read);
        TrialOptions.Chosen chosen = trial.chosen(
                folder,
                Objects.requireNonNull(connections.toAbsolutePath().getParent()),
                new SessionValues(List.of(), List.of()),
                session);
        return new ComparedSide(
                written, new Preview(chosen.context(), session, 0), chosen.context(), session, 0, false);
    }

    Optional<Target.File> file() {
        return Optional.of(session.targets().get(target))
                .filter(each -> mapped)
                .filter(Target.File.class::isInstance)
                .map(Target.File.class::cast);
    }

    /** Whether it is a file whose columns have no names. */
    boolean isNameless() {
        return !mapped
                && session.sources().get(0) instanceof Source.File file
                && file.layout().columns().isEmpty()
                && Boolean.FALSE.equals(new TextLayout(file.layout()).header());
    }

    <T> T read(Preview.RowTaker<T> taker) throws IOException {
        if (table().filter(each -> each.mode() == Target.Mode.DELETE || each.updateSql() != null)
                .isPresent()) {
            throw notWhatItHolds();
        }
        T result = preview.read(
                target,
                mapped,
                (rows, styles) ->
                        taker.take(isDataDriven() ? rows.map(rows.fields(), this::withNoDelete) : rows, styles));
        if (!mapped && preview.rejected() > 0) {
            throw new SessionException(
                    preview.rejected() + " rows of " + written + " cannot be read, so nothing can be said of it");
        }
        return result;
    }

    /** The column of its rows that steers the writing, and is not written. */
    Optional<String> steering() {
        return isDataDriven() ? Optional.of(TableTarget.OPERATION) : file().map(Target.File::fileNameColumn);
    }

    private Optional<Target.Table> table() {
        return Optional.of(session.targets().get(target))
                .filter(Target.Table.class::isInstance)
                .map(Target.Table.class::cast);
    }

    private boolean isDataDriven() {
        return table().filter(each -> each.mode() == Target.Mode.DATA_DRIVEN).isPresent();
    }

    private Batch withNoDelete(Batch batch) {
        Column operations = batch.column(batch.fields().size() - 1);
        if (IntStream.range(0, batch.size())
                .anyMatch(row -> operations.text(row).equalsIgnoreCase("delete"))) {
            throw notWhatItHolds();
        }
        return batch;
    }

    private SessionException notWhatItHolds() {
        return new SessionException(written
                + " deletes rows, or updates by its own statement, so its rows are not what the table would"
                + " hold. Run it into a copy of the table, and compare the two tables");
    }

    private static String quoted(String text) {
        return new JsonPrimitive(text).toString();
    }
}
