package dev.pawl.app;

import dev.pawl.client.Refusal;
import dev.pawl.client.cli.Pawl;
import dev.pawl.runner.NativeLibraries;
import dev.pawl.v1.Reason;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** {@code pawl} with the commands that need the node's code. deploy/bin/pawl has the same list, to route by. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        NativeLibraries.useUnpacked();
        System.exit(Pawl.execute(arguments, commands()));
    }

    static Map<String, Class<?>> commands() {
        Map<String, Class<?>> commands = new LinkedHashMap<>();
        commands.put("demo", DemoCommand.class);
        commands.put("preview", PreviewCommand.class);
        commands.put("ddl", DdlCommand.class);
        commands.put("run", RunCommand.class);
        commands.put("validate", ValidateCommand.class);
        commands.put("import", ImportCommand.class);
        commands.put("cluster", ClusterCommand.class);
        commands.put("init", InitCommand.class);
        commands.put("node", NodeCommand.class);
        commands.put("zookeeper", ZooKeeperCommand.class);
        commands.put("doctor", DoctorCommand.class);
        commands.put("backup", BackupCommand.class);
        commands.put("restore", RestoreCommand.class);
        return commands;
    }

    /** The {@code bin/pawl} that started this process. */
    static Path launcher() {
        String launcher = System.getProperty("pawl.launcher");
        if (launcher == null) {
            throw new Refusal(Reason.BAD_REQUEST, "start this command through bin/pawl");
        }
        return Path.of(launcher);
    }
}
