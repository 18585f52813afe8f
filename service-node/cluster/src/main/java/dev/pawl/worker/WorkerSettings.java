package dev.pawl.worker;

import com.google.common.collect.Maps;
import dev.pawl.access.OsUser;
import dev.pawl.access.SecretValues;
import dev.pawl.access.UserFiles;
import dev.pawl.wire.Bounds;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * What a node's settings say about running work.
 *
 * @param slots how many items the master may give this node at once
 * @param resources what tasks can ask for to be placed here
 * @param lease how long children may outlive the node's last sign of life
 * @param environment the node's environment without the node's own secrets; the runners of the node's own user get all
 * of it
 * @param commandEnvironment the part of it that commands get too
 * @param runnerCommand starts a session runner on a storage, with a directory for its temporary files
 * @param scratch a local directory, in which the worker makes one of its own
 * @param freeSpaceReserve bytes of shared storage that logs leave free
 * @param runnerIdle how long a runner without work is kept
 * @param readyRunner whether one is kept ready, once the cluster has sessions
 * @param mappingMemory the bytes that all mappings on the node share
 * @param mail absent if the node cannot send mail
 */
public record WorkerSettings(
        int slots,
        List<String> resources,
        Duration lease,
        Map<String, String> environment,
        Map<String, String> commandEnvironment,
        UserFiles userFiles,
        SecretValues secrets,
        BiFunction<Path, Path, List<String>> runnerCommand,
        Path scratch,
        long freeSpaceReserve,
        Duration runnerIdle,
        boolean readyRunner,
        long mappingMemory,
        Optional<MailSettings> mail) {

    /** More would make one JVM's pauses for garbage, and its death, cost too many. */
    public static final int SESSIONS_IN_A_RUNNER = 16;

    /** What a command needs to find programs and read text, and nothing that is likely to hold a secret. */
    public static final List<String> DEFAULT_COMMAND_ENVIRONMENT = List.of(
            "PATH",
            "HOME",
            "USER",
            "LOGNAME",
            "SHELL",
            "LANG",
            "LANGUAGE",
            "LC_*",
            "TZ",
            "TMPDIR",
            "JAVA_HOME",
            "LD_LIBRARY_PATH",
            "ORACLE_HOME",
            "TNS_ADMIN",
            "NLS_LANG",
            "INFA_HOME",
            "INFA_DOMAINS_FILE");

    /** What work gets that is not trusted with all of the node's environment. */
    Map<String, String> environmentFor(OsUser user, Bounds bounds) {
        Map<String, String> given = new HashMap<>(commandEnvironment);
        if (!user.isOfNode()) {
            bounds.getForeignVariablesList().forEach(given::remove);
        }
        given.putAll(user.environment());
        return given;
    }

    /** The variables with these names, which may end in {@code *}. */
    public static Map<String, String> only(List<String> names, Map<String, String> environment) {
        return Map.copyOf(Maps.filterKeys(
                environment, name -> names.stream().anyMatch(allowed -> matches(allowed, name))));
    }

    private static boolean matches(String allowed, String name) {
        return allowed.endsWith("*")
                ? name.startsWith(allowed.substring(0, allowed.length() - 1))
                : name.equals(allowed);
    }

    @Override
    public String toString() {
        return "WorkerSettings[slots=" + slots + ", resources=" + resources + ", lease=" + lease + "]";
    }
}
