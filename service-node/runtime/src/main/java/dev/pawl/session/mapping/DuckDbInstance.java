package dev.pawl.session.mapping;

import dev.pawl.session.context.RunnerSettings;
import dev.pawl.spi.Background;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/**
 * One DuckDB in memory, which one job uses at a time. Starting one takes longer than a small mapping does, so those
 * that mappings have used are kept for the next. A job has a connection and a catalog of its own, which end with it.
 */
final class DuckDbInstance {
    /** SQL can reach no file, no network and no setting, and a division by zero is an error. */
    private static final String CONFINE = "SET ieee_floating_point_ops = false; SET enable_external_access = false;"
            + " SET allowed_configs = ['threads', 'memory_limit', 'TimeZone', 'disabled_optimizers']; SET"
            + " lock_configuration = true";

    private static final Duration KEPT = Duration.ofSeconds(30);
    /** A longer job may have left much memory with the instance, and would gain little. */
    private static final Duration SHORT_JOB = Duration.ofSeconds(3);
    /** Functions cannot be dropped. */
    private static final int MOST_FUNCTIONS = 200;

    private static final ScheduledExecutorService CLOSER = Background.timer("idle-engines");
    private static final Deque<DuckDbInstance> IDLE = new ArrayDeque<>();
    private static final AtomicLong NUMBERS = new AtomicLong();

    private final DuckDBConnection root = connect();
    private final Path scratch;
    private final boolean confined;
    private final Map<String, String> settings = new HashMap<>();
    private int functions;
    private long since;

    private DuckDbInstance(RunnerSettings runner, boolean confined) throws IOException, SQLException {
        this.confined = confined;
        scratch = runner.scratchFor(Long.toString(NUMBERS.incrementAndGet()));
        Dialect.execute(
                root,
                "SET temp_directory = " + SqlEngine.literal(scratch.toString()) + (confined ? "; " + CONFINE : ""));
    }

    /** @param confined whether it is for users' SQL */
    static DuckDbInstance take(RunnerSettings runner, boolean confined) throws IOException, SQLException {
        synchronized (IDLE) {
            Optional<DuckDbInstance> idle = IDLE.stream()
                    .filter(each -> confined && runner.scratch().equals(each.scratch.getParent()))
                    .findFirst();
            if (idle.isPresent()) {
                IDLE.remove(idle.get());
                return idle.get();
            }
        }
        return new DuckDbInstance(runner, confined);
    }

    static DuckDBConnection connect() throws IOException {
        Properties properties = new Properties();
        properties.put(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
        properties.put("autoinstall_known_extensions", "false");
        properties.put("autoload_known_extensions", "false");
        try {
            return (DuckDBConnection) new DuckDBDriver().connect("jdbc:duckdb:", properties);
        } catch (SQLException e) {
            throw new IOException("DuckDB does not start: " + e.getMessage(), e);
        }
    }

    /** The job's connection. */
    DuckDBConnection begin(ZoneId zone) throws SQLException {
        since = System.nanoTime();
        DuckDBConnection connection = root.duplicate();
        Dialect.execute(
                connection,
                "ATTACH ':memory:' AS pawl_job; USE pawl_job; SET TimeZone = "
                        + SqlEngine.literal(zone.getId().equals("Z") ? "UTC" : zone.getId()));
        return connection;
    }

    /** For those settings that outlast a connection. */
    void set(String name, String value) throws SQLException {
        if (!value.equals(settings.put(name, value))) {
            Dialect.execute(root, "SET " + name + " = " + SqlEngine.literal(value));
        }
    }

    String newFunctionName() {
        return "pawl_function_" + functions++;
    }

    /** Call it once the job's connection is closed. */
    void end(boolean failed) throws IOException, SQLException {
        if (failed || !confined || functions > MOST_FUNCTIONS || System.nanoTime() - since > SHORT_JOB.toNanos()) {
            close();
            return;
        }
        Dialect.execute(root, "DETACH pawl_job");
        long ended = System.nanoTime();
        synchronized (IDLE) {
            since = ended;
            IDLE.addFirst(this);
        }
        CLOSER.schedule(() -> closeIfIdleSince(ended), KEPT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** The one used last stays. */
    private boolean closeIfIdleSince(long ended) throws IOException, SQLException {
        synchronized (IDLE) {
            if (IDLE.peekFirst() == this || !IDLE.contains(this) || since != ended) {
                return false;
            }
            IDLE.remove(this);
        }
        close();
        return true;
    }

    private void close() throws IOException, SQLException {
        root.close();
        DurableFiles.deleteTree(scratch);
    }
}
