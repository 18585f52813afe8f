package dev.pawl.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The OS users that a node does work as. Programs are started with util-linux's {@code setpriv}. The node must be root,
 * or hold the capabilities to change users and to kill their processes; no work inherits those.
 */
public final class OsUsers {
    private static final List<String> WITHOUT_CAPABILITIES =
            List.of("setpriv", "--inh-caps=-all", "--ambient-caps=-all");
    // CAP_KILL, CAP_SETGID and CAP_SETUID.
    private static final int NEEDED_CAPABILITIES = 0b1110_0000;
    private static final int OTHERS_READ_AND_SEARCH = 5;

    private final Set<String> permitted;
    private final String node;
    private final boolean privileged;
    private final boolean readsOthersFiles;
    private final OsUser own;
    private final Cache<String, OsUser> known =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(5)).build();

    public OsUsers(Set<String> permitted, String node) throws IOException {
        this.permitted = permitted;
        this.node = node;
        List<String> status = Files.readAllLines(Path.of("/proc/self/status"));
        String name = System.getProperty("user.name");
        privileged = (number(status, "CapEff:", 16).intValue() & NEEDED_CAPABILITIES) == NEEDED_CAPABILITIES;
        readsOthersFiles =
                name.equals("root") || (number(status, "Umask:", 8).intValue() & OTHERS_READ_AND_SEARCH) == 0;
        boolean passedOn = number(status, "CapAmb:", 16).signum() != 0;
        own = new OsUser(name, passedOn ? WITHOUT_CAPABILITIES : List.of(), Map.of(), List.of());
    }

    /**
     * @param name empty for the node's own user
     * @throws IOException if the node cannot work as that user; the message says what to do
     */
    public OsUser find(String name) throws IOException {
        if (!name.isEmpty() && !permitted.contains(name)) {
            throw new IOException(
                    "node " + node + " may not work as " + name + "; add that user to the node's os-users setting");
        }
        if (name.isEmpty() || name.equals(own.name())) {
            return own;
        }
        if (!privileged) {
            throw new IOException("node " + node + " cannot work as " + name
                    + "; start it with the capabilities CAP_SETUID, CAP_SETGID and CAP_KILL");
        }
        OsUser user = known.getIfPresent(name);
        if (user == null) {
            user = lookUp(name);
            known.put(name, user);
        }
        return user;
    }

    /** A session inherits the node's umask, and the node has to read what it puts on storage. */
    public void checkSharesFiles(OsUser user) throws IOException {
        if (!user.isOfNode() && !readsOthersFiles) {
            throw new IOException("node " + node + " could not read the spools and rejects of " + user.name()
                    + "; start it with the umask 022");
        }
    }

    private OsUser lookUp(String name) throws IOException {
        String[] entry = output("getent", "passwd", "--", name).split(":", -1);
        if (entry.length != 7) {
            throw new IOException("there is no OS user " + name + " on node " + node + "; create it there");
        }
        List<String> prefix = new ArrayList<>(WITHOUT_CAPABILITIES);
        prefix.addAll(List.of("--reuid=" + entry[2], "--regid=" + entry[3], "--init-groups"));
        return new OsUser(
                name,
                prefix,
                Map.of("USER", entry[0], "LOGNAME", entry[0], "HOME", entry[5], "SHELL", entry[6]),
                Stream.of((entry[2] + " " + entry[3] + " " + output("id", "-G", "--", name)).split(" "))
                        .map(Integer::parseUnsignedInt)
                        .toList());
    }

    private static String output(String... command) throws IOException {
        return new String(new ProcessBuilder(command).start().getInputStream().readAllBytes(), UTF_8).strip();
    }

    private static BigInteger number(List<String> status, String key, int radix) {
        return status.stream()
                .filter(line -> line.startsWith(key))
                .map(line -> new BigInteger(line.substring(key.length()).strip(), radix))
                .findFirst()
                .orElse(BigInteger.ZERO);
    }
}
