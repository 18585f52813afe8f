package dev.pawl.definition;

import dev.pawl.spi.Place;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.stream.LogStream;
import dev.pawl.spi.stream.Stream;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Refuses the settings that do not go with a queue or a change source, and those that go with nothing else. */
record RealTimeValidator(Folder folder, Session session, Place place, Faults faults) {
    private static final String UNPREPARED =
            "a real-time target takes no pre-sql, post-sql, sequence or create; prepare the"
                    + " table in a task before this one";

    void validate() {
        List<Source.Queue> queues = session.sources(Source.Queue.class);
        List<Source.Changes> changes = session.sources(Source.Changes.class);
        boolean toQueue = !session.targets(Target.Queue.class).isEmpty();
        refuse(
                session.realTime().recoveryQueue() != null && !toQueue,
                place,
                "recovery-queue is for a session that writes to a queue or topic; remove it");
        if (!session.isRealTime()) {
            return;
        }
        refuse(
                queues.size() > 1 || (!queues.isEmpty() && !changes.isEmpty()),
                place,
                "a session reads one queue or topic, or else changes; use a session for each");
        refuse(
                !session.checks().isEmpty() || !session.set().isEmpty(),
                place,
                "checks and set need the end of the rows, which a real-time session does not have; remove them");
        Session.Partitions partitions = session.partitions();
        if (queues.isEmpty()) {
            refuse(partitions != null, place, "changes apply in their order, so they cannot have partitions");
            changes(changes);
        } else {
            if (partitions != null) {
                partitions(partitions, queues.get(0));
            }
            refuse(
                    session.realTime().maxRowsPerCommit() > 0,
                    place,
                    "max-rows-per-commit is for changes; a queue has commit-interval");
        }
        rejectsTo();
        for (Source.File file : session.sources(Source.File.class)) {
            refuse(
                    file.archive() != null,
                    file.place(),
                    "a real-time session goes on reading its files, so it cannot archive them");
        }
        for (Target target : session.targets()) {
            refuse(target.statements().findAny().isPresent(), target.place(), UNPREPARED);
            refuse(
                    target.truncate() && !queues.isEmpty(),
                    target.place(),
                    "truncate would drop the rows of messages that are gone from the queue; remove it");
        }
        session.withRejectsTarget()
                .targets(Target.Table.class)
                .values()
                .forEach(table -> refuse(table.sequence() != null || table.create(), table.place(), UNPREPARED));
        session.targets(Target.File.class).values().forEach(this::file);
    }

    private void partitions(Session.Partitions partitions, Source.Queue source) {
        refuse(partitions.key() != null, place, "a queue's partitions compete for its messages, and take no key");
        boolean byPosition =
                stream(source.connection()).filter(LogStream.class::isInstance).isPresent();
        for (Target.Queue target : session.targets(Target.Queue.class).values()) {
            boolean apart = partitions.count() > 1
                    && stream(target.connection())
                            .filter(each -> !each.locksState())
                            .isPresent();
            refuse(
                    apart && !byPosition,
                    target.place(),
                    "partitions that compete for a queue's messages cannot write to connection " + target.connection()
                            + " exactly once; remove partitions");
            refuse(
                    apart && session.realTime().untilMessages() != null,
                    target.place(),
                    "partitions that write to connection " + target.connection()
                            + " cannot count their messages together; end them with until: {idle: ...} or"
                            + " {time: ...}");
        }
    }

    private void rejectsTo() {
        Target rejectsTo = session.rejectsTo();
        if (rejectsTo != null) {
            Collection<Target.Table> tables =
                    session.withRejectsTarget().targets(Target.Table.class).values();
            refuse(
                    tables.size() <= session.targets().size()
                            || tables.stream()
                                    .anyMatch(table -> !table.connection().equals(rejectsTo.connection())),
                    rejectsTo.place(),
                    "a real-time session commits its rejects with its rows, so rejects-to and all"
                            + " targets must be tables of one connection");
            refuse(rejectsTo.truncate(), rejectsTo.place(), "truncate would drop rejects at every start; remove it");
        }
    }

    private void changes(List<Source.Changes> sources) {
        Set<String> tables = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Source.Changes source : sources) {
            refuse(
                    !source.connection().equals(sources.get(0).connection()),
                    source.place(),
                    "a session captures changes on one connection; use a session for each");
            refuse(
                    !tables.add(source.captured().table()),
                    source.place(),
                    "the changes of " + source.captured().table()
                            + " are read twice; use one source in several targets");
        }
    }

    private void file(Target.File file) {
        FileName name = new FileName(file.name().text());
        folder.connectors()
                .format(name, file.layout())
                .whyCannotGrow(name, file.layout())
                .ifPresent(
                        why -> faults.error(file.place(), "a real-time session adds lines to its file, which " + why));
        refuse(
                file.fileNameColumn() != null
                        || !file.wrapping()
                                .nameOf(file.name().text())
                                .wrappers()
                                .isEmpty(),
                file.place(),
                "a real-time session adds lines to one plain file, which compression, pgp and"
                        + " file-name-column do not allow");
        refuse(!file.append(), file.place(), "a real-time session adds to its file; set append: true");
        refuse(
                file.connection() != null,
                file.place(),
                "a real-time session adds to its file in place, so that must be on the node's own file system");
    }

    private Optional<Stream> stream(String connection) {
        return folder.connection(connection).flatMap(folder.connectors()::stream);
    }

    private void refuse(boolean wrong, Place where, String message) {
        if (wrong) {
            faults.error(where, message);
        }
    }
}
