package dev.pawl.app;

import dev.pawl.app.authoring.CompareCommand;
import dev.pawl.app.authoring.ImportCommand;
import dev.pawl.app.authoring.PreviewCommand;
import dev.pawl.app.authoring.SchemaCommand;
import dev.pawl.app.authoring.TestCommand;
import dev.pawl.app.authoring.ValidateCommand;
import dev.pawl.app.doctor.DoctorCommand;
import dev.pawl.app.local.ClusterCommand;
import dev.pawl.app.local.DemoCommand;
import dev.pawl.app.local.RunCommand;
import dev.pawl.app.node.NodeCommand;
import dev.pawl.app.node.ZooKeeperCommand;
import dev.pawl.app.setup.BackupCommand;
import dev.pawl.app.setup.DdlCommand;
import dev.pawl.app.setup.InitCommand;
import dev.pawl.app.setup.RestoreCommand;
import dev.pawl.client.cli.Pawl;
import dev.pawl.runner.NativeLibraries;
import java.util.LinkedHashMap;
import java.util.Map;

/** {@code pawl} with the commands that need the node's code. deploy/bin/pawl has the same list, to route by. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        NativeLibraries.useUnpacked();
        System.exit(Pawl.execute(arguments, commands()));
    }

    public static Map<String, Class<?>> commands() {
        Map<String, Class<?>> commands = new LinkedHashMap<>();
        commands.put("demo", DemoCommand.class);
        commands.put("preview", PreviewCommand.class);
        commands.put("compare", CompareCommand.class);
        commands.put("test", TestCommand.class);
        commands.put("ddl", DdlCommand.class);
        commands.put("run", RunCommand.class);
        commands.put("validate", ValidateCommand.class);
        commands.put("schema", SchemaCommand.class);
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
}
