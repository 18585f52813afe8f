package dev.pawl.session.batch;

import com.google.common.hash.Hashing;
import dev.pawl.definition.Source;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Field;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.SpooledSource;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The columns that a task's sources had when it last succeeded. One that has gone since would load as NULL, or as its
 * default, with nothing to show that it happened.
 */
record KnownColumns(SessionAttempt attempt) {
    /** A task whose query or targets are others is doing other work. Digits in a name are most often a date. */
    String nameOf(Source source, List<String> targets) {
        Dispatch dispatch = attempt.dispatch();
        String query = source.query() == null ? "" : source.query().text();
        String named = String.join(
                "\n",
                dispatch.getFolder(),
                dispatch.getWorkflow(),
                dispatch.getInstance().replaceFirst("#\\d+$", ""),
                dispatch.getTask(),
                source.name(),
                query,
                targets.toString().replaceAll("\\d", ""));
        return Hashing.sha256().hashString(named, StandardCharsets.UTF_8).toString();
    }

    /** @param matters whether the session would use a column */
    void check(Source source, SpooledSource found, Predicate<String> matters) throws IOException {
        if (found.getColumnsCount() == 0) {
            return;
        }
        List<String> optional = source.optionalColumns();
        Set<String> present = Stream.concat(found.getColumnsList().stream(), optional.stream())
                .map(Field::looseName)
                .collect(Collectors.toSet());
        String lost = read(found).stream()
                .filter(column -> !present.contains(Field.looseName(column)) && matters.test(column))
                .collect(Collectors.joining(", "));
        if (lost.isEmpty()) {
            return;
        }
        if (!attempt.dispatch().getForce()) {
            throw new SessionException(("%s: source %s no longer has %s, which this task read when it last succeeded."
                            + " No target was changed. If that is meant, recover with --force once, or give the source"
                            + " optional-columns: [%3$s]")
                    .formatted(source.place(), source.name(), lost));
        }
        attempt.context().log("Source " + source.name() + " no longer has " + lost + "; --force accepts that");
    }

    void remember(SpooledSource found) throws IOException {
        if (found.getColumnsCount() > 0 && !read(found).equals(found.getColumnsList())) {
            DurableFiles.createPrivateDirectory(attempt.storage().columnsDirectory());
            SpooledSource.Builder kept = SpooledSource.newBuilder().addAllColumns(found.getColumnsList());
            DurableFiles.replace(file(found), kept.build().toByteArray());
        }
    }

    private List<String> read(SpooledSource source) throws IOException {
        try {
            return SpooledSource.parseFrom(Files.readAllBytes(file(source))).getColumnsList();
        } catch (NoSuchFileException first) {
            return List.of();
        }
    }

    private Path file(SpooledSource source) {
        return attempt.storage().columnsDirectory().resolve(source.getKnownAs());
    }
}
