package dev.pawl.worker;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a node's settings say about running work.
 *
 * @param slots how many items the master may give this node at once
 * @param resources what tasks can ask for to be placed here
 * @param lease how long children may outlive the node's last sign of life
 * @param environment the node's environment without the node's own secrets; runners get all of it
 * @param commandEnvironment the names in it that commands get too; a name may end in {@code *}
 * @param osUsers the users that an OS profile may name
 * @param runnerCommand starts a session runner
 * @param runnerScratch where a runner keeps its temporary files, in {@code pawl-runner-PID}
 * @param runnerIdle how long a runner without work is kept
 * @param mail absent if the node cannot send mail
 */
public record WorkerSettings(
        int slots,
        List<String> resources,
        Duration lease,
        Map<String, String> environment,
        List<String> commandEnvironment,
        Set<String> osUsers,
        List<String> runnerCommand,
        Path runnerScratch,
        Duration runnerIdle,
        Optional<MailSettings> mail) {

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

    @Override
    public String toString() {
        return "WorkerSettings[slots=" + slots + ", resources=" + resources + ", lease=" + lease + "]";
    }
}
