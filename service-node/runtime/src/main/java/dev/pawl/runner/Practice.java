package dev.pawl.runner;

import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.Supervisor;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FolderFiles;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Loads made-up rows into a SQLite file in the scratch directory, so that Java has compiled a session's code before the
 * first real one comes.
 *
 * @param needed once it is true, the practice ends
 */
record Practice(RunnerSettings settings, BooleanSupplier needed) implements Runnable, Supervisor {
    private static final int MANY_ROWS = 100_000;
    private static final int LARGE_ROUNDS = 2;
    private static final int SMALL_ROUNDS = 30;
    private static final String COLUMNS = "{id: bigint, n: integer, name: text, amount: 'decimal(12,2)', day: date}";
    private static final String WORKFLOW = """
            workflow: w
            tasks:
              large:
                session:
                  sources: {s: {file: large.csv, columns: %1$s}}
                  targets: [{connection: db, table: t, create: true, truncate: true}]
              small:
                session:
                  sources: {s: {file: small.csv, columns: %1$s}}
                  targets:
                    - {connection: db, table: t, truncate: true, sql: SELECT * REPLACE (upper(name) AS name) FROM s}
            """.formatted(COLUMNS);

    @Override
    public void run() {
        try {
            Path directory = settings.scratchFor("practice");
            try {
                practise(directory);
            } finally {
                DurableFiles.deleteTree(directory);
            }
        } catch (IOException | UncheckedIOException e) {
            System.err.println("The runner cannot practise: " + e);
        }
    }

    @Override
    public void log(String line) {}

    @Override
    public void report(Progress progress) {}

    @Override
    public boolean isStopping() {
        return needed.getAsBoolean();
    }

    private void practise(Path directory) throws IOException {
        Files.write(directory.resolve("large.csv"), lines(MANY_ROWS));
        Files.write(directory.resolve("small.csv"), lines(1000));
        Storage storage = Storage.create(directory.resolve("storage"), "practice");
        String digest = storage.folders()
                .put(FolderFiles.newBuilder()
                        .putFiles("w.yaml", WORKFLOW)
                        .putFiles("connections.yaml", "connections: {db: {url: 'jdbc:sqlite:practice.db'}}")
                        .build());
        Sessions sessions = new Sessions(storage, settings);
        for (int round = 1; round <= LARGE_ROUNDS + SMALL_ROUNDS && !isStopping(); round++) {
            Dispatch.Builder dispatch = Dispatch.newBuilder()
                    .setFolder("practice")
                    .setFolderDigest(digest)
                    .setWorkflow("w")
                    .setTask(round <= LARGE_ROUNDS ? "large" : "small")
                    .setRunId(round)
                    .setToken(round)
                    .setWorkDir(directory.toString());
            dispatch.getWorkBuilder().getSessionBuilder().setLoadId("load-" + round);
            Result.Builder result = sessions.run(dispatch.build(), this);
            if (result.getStatus() != Status.SUCCEEDED && !isStopping()) {
                throw new IOException(result.getError());
            }
        }
    }

    private Iterable<String> lines(int rows) {
        return IntStream.rangeClosed(0, rows)
                .takeWhile(row -> !isStopping())
                .mapToObj(row -> row == 0
                        ? "id,n,name,amount,day"
                        : String.join(
                                ",",
                                Long.toString(row * 7919L),
                                Integer.toString(row % 977),
                                "name " + row,
                                BigDecimal.valueOf(row, 2).toString(),
                                LocalDate.ofEpochDay(20_000 + row % 999).toString()))::iterator;
    }
}
