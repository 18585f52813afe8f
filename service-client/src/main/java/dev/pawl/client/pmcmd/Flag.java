package dev.pawl.client.pmcmd;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The flags, with their spellings. */
enum Flag {
    SERVICE("NAME", "-service", "-sv"),
    SERVER("HOST:PORT", "-serveraddr", "-s"),
    DOMAIN("NAME", "-domain", "-d"),
    TIMEOUT("SECONDS", "-timeout", "-t"),
    USER("NAME", "-user", "-u"),
    USER_VARIABLE("VARIABLE", "-uservar", "-uv"),
    PASSWORD("PASSWORD", "-password", "-p"),
    PASSWORD_VARIABLE("VARIABLE", "-passwordvar", "-pv"),
    SECURITY_DOMAIN("NAME", "-usersecuritydomain", "-usd"),
    SECURITY_DOMAIN_VARIABLE("VARIABLE", "-usersecuritydomainvar", "-usdv"),
    FOLDER("NAME", "-folder", "-f"),
    WORKFLOW("NAME", "-workflow", "-w"),
    INSTANCE("NAME", "-runinsname", "-rin"),
    RUN_ID("NUMBER", "-wfrunid"),
    START_FROM("TASK", "-startfrom"),
    PARAMETER_FILE("FILE", "-paramfile"),
    LOCAL_PARAMETER_FILE("FILE", "-localparamfile", "-lpf"),
    OS_PROFILE("USER", "-osprofile", "-o"),
    RECOVERY("", "-recovery"),
    NO_RECOVERY("", "-norecovery"),
    WAIT("", "-wait"),
    NO_WAIT("", "-nowait"),
    ALL("", "-all"),
    RUNNING("", "-running"),
    SCHEDULED("", "-scheduled");

    static final Set<Flag> CONNECTION = EnumSet.range(SERVICE, SECURITY_DOMAIN_VARIABLE);

    /** At most one flag of each of these may be given. */
    static final List<List<Flag>> ALTERNATIVES = List.of(
            List.of(USER, USER_VARIABLE),
            List.of(PASSWORD, PASSWORD_VARIABLE),
            List.of(SECURITY_DOMAIN, SECURITY_DOMAIN_VARIABLE),
            List.of(PARAMETER_FILE, LOCAL_PARAMETER_FILE),
            List.of(RECOVERY, NO_RECOVERY),
            List.of(WAIT, NO_WAIT),
            List.of(ALL, RUNNING, SCHEDULED));

    private final String value;
    private final List<String> spellings;

    Flag(String value, String... spellings) {
        this.value = value;
        this.spellings = List.of(spellings);
    }

    static Optional<Flag> spelled(String word) {
        String lower = word.toLowerCase(Locale.ROOT);
        return Stream.of(values())
                .filter(flag -> flag.spellings.contains(lower))
                .findFirst();
    }

    boolean takesValue() {
        return !value.isEmpty();
    }

    String usage() {
        return "[" + String.join("|", spellings) + (takesValue() ? " " + value : "") + "]";
    }

    @Override
    public String toString() {
        return spellings.get(0);
    }
}
