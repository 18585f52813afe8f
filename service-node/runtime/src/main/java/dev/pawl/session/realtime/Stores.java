package dev.pawl.session.realtime;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.state.QueueStore;
import dev.pawl.session.state.Store;
import dev.pawl.spi.SessionException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Finds for each target the store that it commits in, with the other targets of that name. */
record Stores(SessionAttempt attempt, FeedIdentity identity) implements Target.Visitor<Stores.Named> {
    /**
     * @param name the same from run to run; its digest names the store's files
     * @param open takes the positions of its targets
     */
    record Named(String name, Function<List<Integer>, Store> open) {}

    @Override
    public Named table(Target.Table table) {
        return new Named(
                "tables " + table.connection(),
                targets -> new TableStore(
                        attempt.withRejectsTarget(),
                        identity,
                        table.connection(),
                        attempt.session().rejectsTo() == null
                                ? targets
                                : IntStream.rangeClosed(0, targets.size())
                                        .boxed()
                                        .toList()));
    }

    @Override
    public Named statements(Target.Statements statements) {
        throw new SessionException(statements.place() + ": a real-time target takes no pre-sql or post-sql");
    }

    /** A file is known by its path as written, so that one with the date in its name keeps its state. */
    @Override
    public Named file(Target.File file) {
        String name = "file " + file.name().text();
        return new Named(
                name,
                targets -> new FileStore(
                        attempt.context(), file, identity.directory().resolve(FeedIdentity.digest(name) + ".state")));
    }

    @Override
    public Named queue(Target.Queue queue) {
        return new Named(
                "queues " + queue.connection(),
                targets -> new QueueStore(
                        attempt.context(), attempt.session(), identity.description(), queue.connection()));
    }
}
