package dev.pawl.session;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Random sessions, each run twice with differences that must not matter. Both must give what Java computes. */
public final class SessionsGenerator implements Generator<SessionCase> {
    private final Workshop shop = Workshop.inThisJvm().begin();
    private final Map<String, TestDatabase> servers = Map.of(
            "POSTGRESQL", Postgres.shared().newDatabase(),
            "MARIADB", MariaDb.shared().newDatabase());
    private int right;
    private int refused;

    SessionsGenerator() throws IOException {}

    public static void main(String[] arguments) throws Exception {
        new SessionsGenerator().campaign(arguments);
    }

    @Override
    public SessionCase make(Random random) {
        return SessionCase.of(random);
    }

    @Override
    public Optional<String> fault(SessionCase tried) throws Exception {
        for (SessionCase run : List.of(tried.plain(), tried)) {
            try {
                boolean loaded = new SessionTrial(shop, servers, run).run();
                right += loaded ? 1 : 0;
                refused += loaded ? 0 : 1;
            } catch (AssertionError wrong) {
                String message = wrong.getMessage().strip();
                return Optional.of(message.substring(0, Math.min(message.length(), 1000)));
            } finally {
                DurableFiles.deleteTree(shop.directory);
            }
        }
        return Optional.empty();
    }

    @Override
    public List<SessionCase> simpler(SessionCase tried) {
        return tried.simpler();
    }

    @Override
    public String summary() {
        return "%d runs were right, and %d were refused because a neighbour emptied their target."
                .formatted(right, refused);
    }

    @Override
    public void close() throws IOException {
        shop.close();
    }
}
