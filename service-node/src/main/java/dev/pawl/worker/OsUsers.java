package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs commands as other OS users, with util-linux's {@code setpriv}. The node must be root, or hold the capabilities
 * to change users and to kill their processes; commands never inherit those.
 */
final class OsUsers {
    private static final List<String> WITHOUT_CAPABILITIES =
            List.of("setpriv", "--inh-caps=-all", "--ambient-caps=-all");
    // CAP_KILL, CAP_SETGID and CAP_SETUID.
    private static final int NEEDED_CAPABILITIES = 0b1110_0000;

    /** What goes before the shell, and the variables that say who the user is. */
    record Launch(List<String> prefix, Map<String, String> environment) {
        /** The loader would obey such a variable while {@code setpriv} still has the node's privileges. */
        void checkVariable(String name) throws IOException {
            if (!prefix.isEmpty() && name.matches("LD_.*|GCONV_PATH|GLIBC_TUNABLES|LOCPATH")) {
                throw new IOException("with OS profiles no parameter may be named " + name
                        + "; give it another name, and set " + name + " in the command");
            }
        }
    }

    private final Set<String> permitted;
    private final String node;
    private final boolean privileged;
    private final Launch asNode;

    OsUsers(Set<String> permitted, String node) throws IOException {
        this.permitted = permitted;
        this.node = node;
        List<String> status = Files.readAllLines(Path.of("/proc/self/status"));
        privileged = (capabilities(status, "CapEff:").intValue() & NEEDED_CAPABILITIES) == NEEDED_CAPABILITIES;
        boolean passedOn = capabilities(status, "CapAmb:").signum() != 0;
        asNode = new Launch(passedOn ? WITHOUT_CAPABILITIES : List.of(), Map.of());
    }

    /** An empty profile means the node's own user. */
    Launch launch(String profile) throws IOException {
        if (profile.isEmpty()) {
            return asNode;
        }
        if (!permitted.contains(profile)) {
            throw new IOException("node " + node + " may not run commands as " + profile
                    + "; add that user to the node's os-users setting");
        }
        if (profile.equals(System.getProperty("user.name"))) {
            return asNode;
        }
        if (!privileged) {
            throw new IOException("node " + node + " cannot run commands as " + profile
                    + "; start it with the capabilities CAP_SETUID, CAP_SETGID and CAP_KILL");
        }
        Process lookUp = new ProcessBuilder("getent", "passwd", "--", profile).start();
        String[] entry = new String(lookUp.getInputStream().readAllBytes(), UTF_8)
                .strip()
                .split(":", -1);
        if (entry.length != 7) {
            throw new IOException("there is no OS user " + profile + " on node " + node + "; create it there");
        }
        List<String> prefix = new ArrayList<>(WITHOUT_CAPABILITIES);
        prefix.addAll(List.of("--reuid=" + entry[2], "--regid=" + entry[3], "--init-groups"));
        return new Launch(prefix, Map.of("USER", entry[0], "LOGNAME", entry[0], "HOME", entry[5], "SHELL", entry[6]));
    }

    private static BigInteger capabilities(List<String> status, String key) {
        return status.stream()
                .filter(line -> line.startsWith(key))
                .map(line -> new BigInteger(line.substring(key.length()).strip(), 16))
                .findFirst()
                .orElse(BigInteger.ZERO);
    }
}
