package dev.pawl.storage;

import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

/** The root of a cluster's shared storage, and the way to each thing in it. Safe to use from any thread. */
public final class Storage {
    /** Among the users. A backup leaves it out. */
    public static final String HUB_LOGINS = ".hub";

    static final String MARKER = "pawl-storage";

    static final String FORMAT = "1";
    private static final List<String> DIRECTORIES = List.of(
            "epochs",
            "journal",
            "history",
            "folders",
            "logs",
            "incarnations",
            "loads",
            "rejects",
            "realtime",
            "users",
            "audit");

    private final Path root;
    private final String clusterId;
    private final History history;

    private Storage(Path root, String clusterId) {
        this.root = root.toAbsolutePath().normalize();
        this.clusterId = clusterId;
        this.history = new History(this.root.resolve("history"));
    }

    /** Makes a new cluster's storage, which only its owner can enter. Does nothing to storage of the same cluster. */
    public static Storage create(Path root, String clusterId) throws IOException {
        if (!exists(root)) {
            layOut(root, clusterId).mark();
        }
        return open(root, clusterId);
    }

    static Storage layOut(Path root, String clusterId) throws IOException {
        checkMount(DurableFiles.createPrivateDirectory(root));
        for (String directory : DIRECTORIES) {
            // Private even where the root is a mount point that others can enter: spools and logs hold users' data.
            DurableFiles.createPrivateDirectory(root.resolve(directory));
        }
        return new Storage(root, clusterId);
    }

    /** Makes what was laid out storage that nodes will open. */
    void mark() throws IOException {
        String marker = "format=" + FORMAT + "\ncluster-id=" + clusterId + "\n";
        DurableFiles.createExclusive(root.resolve(MARKER), marker.getBytes(StandardCharsets.UTF_8));
    }

    /** Whether some cluster's storage is there. */
    public static boolean exists(Path root) {
        return Files.exists(root.resolve(MARKER));
    }

    /** Opens storage for a node: it must be this cluster's, on a mount where the fence holds. */
    public static Storage open(Path root, String clusterId) throws IOException {
        Storage storage = open(root);
        if (!storage.clusterId.equals(clusterId)) {
            throw new StorageException("%s is the storage of cluster %s, not of %s; check storage-dir and the mount"
                    .formatted(root, storage.clusterId, clusterId));
        }
        checkMount(root);
        return storage;
    }

    /** Opens storage that a node has already checked, as a runner does. */
    public static Storage open(Path root) throws IOException {
        if (!DurableFiles.exists(root.resolve(MARKER))) {
            throw new StorageException(root + " holds no Pawl storage; mount it, or make it with pawl init");
        }
        return new Storage(root, readMarker(root.resolve(MARKER)).getProperty("cluster-id", ""));
    }

    static Properties readMarker(Path file) throws IOException {
        Properties marker = new Properties();
        marker.load(new StringReader(Files.readString(file)));
        if (!FORMAT.equals(marker.getProperty("format"))) {
            throw new StorageException("%s has format %s, and this release reads format %s; upgrade Pawl"
                    .formatted(file, marker.getProperty("format"), FORMAT));
        }
        return marker;
    }

    private static void checkMount(Path root) throws IOException {
        List<String> faults = Mount.of(root).map(Mount::faults).orElse(List.of());
        if (!faults.isEmpty()) {
            throw new StorageException(root + " is on an NFS mount that is not safe: " + String.join("; ", faults));
        }
    }

    /** An absolute path. */
    public Path root() {
        return root;
    }

    /** Made once for a cluster, and kept by a restore. */
    public String clusterId() {
        return clusterId;
    }

    public History history() {
        return history;
    }

    public Folders folders() {
        return new Folders(root.resolve("folders"));
    }

    public Logs logs() {
        return new Logs(root.resolve("logs"));
    }

    public Incarnations incarnations() {
        return new Incarnations(root.resolve("incarnations"));
    }

    /** Holds one directory for each load, named by its id. */
    public Path loadsDirectory() {
        return root.resolve("loads");
    }

    /** Holds one directory for each run that rejected rows, named by its number. */
    public Path rejectsDirectory() {
        return root.resolve("rejects");
    }

    /** The restart state of real-time sessions that no database holds. Retention leaves it alone. */
    public Path realTimeDirectory() {
        return root.resolve("realtime");
    }

    /** The columns that each source had when it was last loaded. It is made when first needed. */
    public Path columnsDirectory() {
        return root.resolve("columns");
    }

    public Path usersDirectory() {
        return root.resolve("users");
    }

    public Path auditDirectory() {
        return root.resolve("audit");
    }

    /** What in a storage is Pawl's. Users may keep files of their own beside it. */
    public static List<Path> directories(Path root) {
        return Stream.concat(DIRECTORIES.stream(), Stream.of("columns", ShelvedRuns.DIRECTORY, UserAreas.DIRECTORY))
                .map(root::resolve)
                .toList();
    }

    public static Path marker(Path root) {
        return root.resolve(MARKER);
    }

    public ShelvedRuns shelvedRuns() {
        return new ShelvedRuns(root.resolve(ShelvedRuns.DIRECTORY));
    }

    /** Of the same cluster. */
    Storage at(Path other) {
        return new Storage(other, clusterId);
    }
}
