package dev.pawl.definition;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Refuses the settings that do not go with a queue or a change source, and those that go with nothing else. */
record RealTimeValidator(Session session, Place place, Faults faults) {
    void validate() {
        List<Source> queues = sources(Source.Kind.QUEUE);
        List<Source> changes = sources(Source.Kind.CHANGES);
        boolean toQueue = session.targets().stream().anyMatch(target -> target.kind() == Target.Kind.QUEUE);
        refuse(
                session.realTime().recoveryQueue() != null && !toQueue,
                place,
                "recovery-queue is for a session that writes to a queue or topic; remove it");
        if (!session.isRealTime()) {
            refuse(
                    toQueue,
                    place,
                    "a queue or topic is written only by a session with a queue, topic or change source");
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
            changes(changes.stream().map(Source.Changes.class::cast).toList());
        } else {
            refuse(
                    partitions != null && partitions.key() != null,
                    place,
                    "a queue's partitions compete for its messages, and take no key");
            refuse(
                    session.realTime().maxRowsPerCommit() > 0,
                    place,
                    "max-rows-per-commit is for changes; a queue has commit-interval");
        }
        for (Source file : sources(Source.Kind.FILE)) {
            refuse(
                    ((Source.File) file).archive() != null,
                    file.place(),
                    "a real-time session goes on reading its files, so it cannot archive them");
        }
        session.targets().forEach(target -> target(target, !queues.isEmpty()));
    }

    private void changes(List<Source.Changes> sources) {
        Set<String> tables = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Source.Changes source : sources) {
            refuse(
                    !source.connection().equals(sources.get(0).connection()),
                    source.place(),
                    "a session captures changes on one connection; use a session for each");
            refuse(
                    !tables.add(source.table()),
                    source.place(),
                    "the changes of " + source.table() + " are read twice; use one source in several targets");
        }
    }

    private void target(Target target, boolean fromQueue) {
        switch (target.kind()) {
            case TABLE -> {
                Target.Table table = (Target.Table) target;
                refuse(
                        !table.preSql().isEmpty()
                                || !table.postSql().isEmpty()
                                || table.sequence() != null
                                || table.create(),
                        target.place(),
                        "a real-time target takes no pre-sql, post-sql, sequence or create; prepare the table"
                                + " in a task before this one");
                refuse(
                        table.truncate() && fromQueue,
                        target.place(),
                        "truncate would drop the rows of messages that are gone from the queue; remove it");
            }
            case FILE -> {
                Target.File file = (Target.File) target;
                refuse(
                        file.layout().format() == Layout.Format.PARQUET
                                || file.path().text().endsWith(".parquet"),
                        target.place(),
                        "a real-time session adds to its file, which Parquet does not allow; use csv or json");
                refuse(!file.append(), target.place(), "a real-time session adds to its file; set append: true");
            }
            case QUEUE -> {}
        }
    }

    private List<Source> sources(Source.Kind kind) {
        return session.sources().stream()
                .filter(source -> source.kind() == kind)
                .toList();
    }

    private void refuse(boolean wrong, Place where, String message) {
        if (wrong) {
            faults.error(where, message);
        }
    }
}
