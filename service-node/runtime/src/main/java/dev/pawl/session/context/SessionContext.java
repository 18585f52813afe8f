package dev.pawl.session.context;

import com.google.common.io.Closer;
import dev.pawl.access.Reach;
import dev.pawl.definition.Folder;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.expression.Template;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.Place;
import dev.pawl.spi.SecretFile;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.stream.Stream;
import dev.pawl.wire.Bounds;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What every part of one attempt is given. Closing it closes the locations that were opened, and deletes scratch files.
 */
public final class SessionContext implements Host, Closeable {
    private final Folder folder;
    private final Path workDirectory;
    private final SessionValues values;
    private final ZoneId zone;
    private final RunnerSettings settings;
    private final Supervisor supervisor;
    private final Reach reach;
    private final Passwords passwords;
    private final SessionMemory memory;
    private final Map<String, FileTree> locations = new HashMap<>();
    private final List<Path> scratchFiles = new ArrayList<>();
    private final Stopwatch stopwatch = new Stopwatch();
    private Connections connections = Connections.KEPT;
    private boolean trial;

    /** How freely the attempt may open connections to databases. */
    public enum Connections {
        /** One at a time to each database, and none that it does not need. */
        FEWEST,
        /** It may keep one for the next attempt. */
        KEPT,
        /** It may also open one to ask whether another waits for a lock. */
        WATCHED
    }

    /** @param bounds none for work that a person starts with their own rights */
    public SessionContext(
            Folder folder,
            Path workDirectory,
            SessionValues values,
            ZoneId zone,
            RunnerSettings settings,
            Supervisor supervisor,
            Bounds bounds) {
        this.folder = folder;
        this.workDirectory = workDirectory;
        this.values = values;
        this.zone = zone;
        this.settings = settings;
        this.supervisor = supervisor;
        this.memory = new SessionMemory(supervisor, settings.mappingMemory());
        this.reach = new Reach(workDirectory, bounds);
        this.passwords = new Passwords(workDirectory, reach, bounds.getPasswordsMap());
    }

    public Folder folder() {
        return folder;
    }

    public Connectors connectors() {
        return folder.connectors();
    }

    public SessionValues values() {
        return values;
    }

    public RunnerSettings settings() {
        return settings;
    }

    public Supervisor supervisor() {
        return supervisor;
    }

    public SessionMemory memory() {
        return memory;
    }

    public Stopwatch stopwatch() {
        return stopwatch;
    }

    public Connections connections() {
        return connections;
    }

    /** Call it before the work begins. */
    public void allow(Connections allowed) {
        connections = allowed;
    }

    /** For work that only shows what a session would do, and must leave no trace outside. */
    public SessionContext asTrial() {
        trial = true;
        return this;
    }

    public boolean isTrial() {
        return trial;
    }

    public Reach reach() {
        return reach;
    }

    @Override
    public Path workDirectory() {
        return workDirectory;
    }

    @Override
    public ZoneId zone() {
        return zone;
    }

    @Override
    public void log(String line) {
        supervisor.log(line);
    }

    @Override
    public void checkStop() {
        supervisor.checkStop();
    }

    @Override
    public void waitingFor(String what) {
        supervisor.waitingFor(what);
    }

    @Override
    public void checkReach(Path file) {
        reach.check(file, false);
    }

    @Override
    public synchronized Path scratchFile() throws IOException {
        Path file = settings.scratchFor("files").resolve(UUID.randomUUID().toString());
        scratchFiles.add(file);
        return file;
    }

    @Override
    public ClassLoader drivers() {
        return connectors().loader();
    }

    @Override
    public @Nullable String password(Endpoint connection) {
        return passwords.of(connection.password(), connection.place() + ": the password of " + connection.name());
    }

    public @Nullable String passphrase(PasswordSource source, Place place) {
        return passwords.of(source, place + ": the passphrase");
    }

    @Override
    public Path find(SecretFile key) {
        Path file = workDirectory.resolve(key.path()).normalize();
        reach.checkPasswordFile(file);
        return file;
    }

    /** Whether a caller who may not deploy the folder has a say in it. */
    public boolean isConfined(Template path) {
        return ConfinedReads.occurIn(values, path::render);
    }

    /** A path of this host as the user would write it. */
    public String show(Path path) {
        return (path.startsWith(workDirectory) ? workDirectory.relativize(path) : path).toString();
    }

    public Endpoint connection(String name) {
        return folder.connection(name, values::text)
                .orElseThrow(() -> new SessionException("connections.yaml has no connection " + name));
    }

    public Stream stream(Endpoint connection) {
        return connectors().stream(connection)
                .orElseThrow(() -> new SessionException("connection " + connection.name() + " is not a broker"));
    }

    public synchronized FileTree location(String name) {
        return locations.computeIfAbsent(
                name,
                absent -> connectors()
                        .location(connection(name))
                        .orElseThrow(() -> new SessionException("connection " + name + " is not a place for files"))
                        .open(connection(name), this));
    }

    /** The user's SQL, with its {@code $$NAME}s looked up. */
    public Query query(String sql) {
        return query(sql, values);
    }

    public Query query(String sql, SessionValues given) {
        List<Value> bound = new ArrayList<>();
        String text = given.bind(sql, value -> {
            bound.add(value);
            return Query.GAP;
        });
        return new Query(List.of(text.split(Query.GAP, -1)), bound, zone);
    }

    public TextStyle style(Layout layout) {
        return StyleKeys.style(layout, zone);
    }

    @Override
    public synchronized void close() throws IOException {
        try (Closer all = Closer.create()) {
            locations.values().forEach(all::register);
            scratchFiles.forEach(file -> all.register(() -> Files.deleteIfExists(file)));
        }
    }
}
