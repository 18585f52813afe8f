package dev.pawl.client.pmcmd;

import static dev.pawl.client.pmcmd.Flag.FOLDER;
import static dev.pawl.client.pmcmd.Flag.INSTANCE;
import static dev.pawl.client.pmcmd.Flag.LOCAL_PARAMETER_FILE;
import static dev.pawl.client.pmcmd.Flag.NO_RECOVERY;
import static dev.pawl.client.pmcmd.Flag.NO_WAIT;
import static dev.pawl.client.pmcmd.Flag.OS_PROFILE;
import static dev.pawl.client.pmcmd.Flag.PARAMETER_FILE;
import static dev.pawl.client.pmcmd.Flag.RECOVERY;
import static dev.pawl.client.pmcmd.Flag.RUN_ID;
import static dev.pawl.client.pmcmd.Flag.START_FROM;
import static dev.pawl.client.pmcmd.Flag.WAIT;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The commands, each with what it is about and its own flags. */
enum Verb {
    STARTWORKFLOW(
            About.WORKFLOW,
            START_FROM,
            RECOVERY,
            NO_RECOVERY,
            PARAMETER_FILE,
            LOCAL_PARAMETER_FILE,
            OS_PROFILE,
            INSTANCE,
            WAIT,
            NO_WAIT),
    RECOVERWORKFLOW(About.WORKFLOW, PARAMETER_FILE, LOCAL_PARAMETER_FILE, INSTANCE, RUN_ID, WAIT, NO_WAIT),
    STOPWORKFLOW(About.WORKFLOW, INSTANCE, RUN_ID, WAIT, NO_WAIT),
    ABORTWORKFLOW(About.WORKFLOW, INSTANCE, RUN_ID, WAIT, NO_WAIT),
    WAITWORKFLOW(About.WORKFLOW, INSTANCE, RUN_ID),
    GETWORKFLOWDETAILS(About.WORKFLOW, INSTANCE, RUN_ID),
    SCHEDULEWORKFLOW(About.WORKFLOW),
    UNSCHEDULEWORKFLOW(About.WORKFLOW),
    STARTTASK(
            About.TASK,
            RECOVERY,
            NO_RECOVERY,
            PARAMETER_FILE,
            LOCAL_PARAMETER_FILE,
            OS_PROFILE,
            INSTANCE,
            WAIT,
            NO_WAIT),
    STOPTASK(About.TASK, INSTANCE, RUN_ID, WAIT, NO_WAIT),
    ABORTTASK(About.TASK, INSTANCE, RUN_ID, WAIT, NO_WAIT),
    WAITTASK(About.TASK, INSTANCE, RUN_ID),
    GETTASKDETAILS(About.TASK, INSTANCE, RUN_ID),
    GETSESSIONSTATISTICS(About.TASK, INSTANCE, RUN_ID),
    GETSERVICEDETAILS(About.SERVICE, Flag.ALL, Flag.RUNNING, Flag.SCHEDULED),
    GETRUNNINGSESSIONSDETAILS(About.SERVICE),
    GETSERVICEPROPERTIES(About.SERVICE),
    PINGSERVICE(About.SERVICE),
    CONNECT(About.SERVICE),
    DISCONNECT(About.NOTHING),
    SETFOLDER(About.FOLDER),
    UNSETFOLDER(About.NOTHING),
    SETWAIT(About.NOTHING),
    SETNOWAIT(About.NOTHING),
    SHOWSETTINGS(About.NOTHING),
    VERSION(About.NOTHING),
    HELP(About.COMMAND),
    EXIT(About.NOTHING),
    QUIT(About.NOTHING);

    enum About {
        WORKFLOW,
        TASK,
        SERVICE,
        FOLDER,
        COMMAND,
        NOTHING;

        /** Whether the command ends with the name of such a thing. */
        boolean isNamed() {
            return this != SERVICE && this != NOTHING;
        }
    }

    final About about;
    private final Set<Flag> flags = EnumSet.noneOf(Flag.class);

    Verb(About about, Flag... own) {
        this.about = about;
        flags.addAll(List.of(own));
        if (about == About.WORKFLOW || about == About.TASK) {
            flags.add(FOLDER);
        }
        if (about == About.TASK) {
            flags.add(Flag.WORKFLOW);
        }
    }

    static Verb named(String word) {
        return Stream.of(values())
                .filter(verb -> verb.name().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() -> Exit.USAGE.because("Unknown command [" + word + "]. Try: pmcmd help"));
    }

    boolean accepts(Flag flag) {
        boolean connects = about == About.WORKFLOW || about == About.TASK || about == About.SERVICE;
        return flags.contains(flag) || (connects && Flag.CONNECTION.contains(flag));
    }

    String usage() {
        return this
                + flags.stream().map(flag -> " " + flag.usage()).collect(Collectors.joining())
                + (about.isNamed() ? " " + about : "");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
