package dev.pawl.client.cli;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The commands by name, and the overview of them. Those of the node are listed even where only the client is. */
final class Catalogue {
    private static final String HELP = """
            Pawl runs data-integration workflows on a cluster, and never loses finished work.

            Usage: pawl COMMAND [OPTIONS]      pawl COMMAND --help says more

            On this machine
              demo        Kill a cluster's master during a load, and see the exact result
              run         Run one workflow file, with no cluster
              validate    Check workflow files
              schema      Print the JSON Schema of those files
              preview     Show the rows that a session would write
              test        Run the tests of a folder's mappings
              import      Convert PowerCenter exports
              compare     Hold the rows of a table, a file or a session against another's
              cluster     Start or end a local cluster

            Runs
              deploy      Store a new version of a folder
              start       Start a run
              rerun       Start a new run with an earlier one's date and parameters
              backfill    Run a workflow for a range of days
              wait        Wait for a run to end
              status      Show a run, why it failed or waits, and what to do next
              logs        Show, follow or search a run's logs
              rejects     Show the rows that a run rejected
              recover     Go on with a run that did not succeed
              stop        Stop a run at its next checkpoint
              abort       Kill a run's work now
              discard     Give up a run that did not succeed
              runs        List runs

            Workflows
              workflows   List workflows, or show one
              variables   Show or set persistent variables
              schedule    Turn a schedule on or off
              reset       Set where a real-time source starts
              lineage     Show what writes and reads a table or a file

            Releases
              versions    List a folder's versions
              diff        Compare two versions, or one with a directory
              export      Write a version's files out
              rollback    Make an earlier version the newest

            Administration
              nodes       List the nodes
              queue       List the work that waits for a node
              pool        List pools, or set one's size
              mode        Show or set normal or safe mode
              drain       Take a node out of use, once its tasks are done
              user        Manage users and their roles
              token       Manage API tokens
              audit       Show who changed what
              init        Set up a production cluster
              node        Run a node
              zookeeper   Run the bundled ZooKeeper
              doctor      Check storage, ZooKeeper, clocks and connections
              ddl         Print the recovery tables' SQL
              backup      Copy a live cluster's state
              restore     Bring a backup back
              completion  Print a completion script for bash or zsh

            The cluster is found through --profile FILE, PAWL_PROFILE or ~/.pawl/profile.yaml.
            Exit codes: 0 done, 1 the run did not succeed, 2 bad usage or refused, 3 unreachable or not authorised.
            """;

    private Catalogue() {}

    static Map<String, Class<?>> remoteCommands() {
        return new TreeMap<>(Map.ofEntries(
                Map.entry("deploy", DeployCommand.class),
                Map.entry("start", RunCommands.Start.class),
                Map.entry("rerun", RunCommands.Rerun.class),
                Map.entry("backfill", BackfillCommand.class),
                Map.entry("lineage", LineageCommand.class),
                Map.entry("versions", VersionCommands.ListAll.class),
                Map.entry("diff", VersionCommands.Diff.class),
                Map.entry("export", VersionCommands.Export.class),
                Map.entry("rollback", VersionCommands.Rollback.class),
                Map.entry("queue", ClusterCommands.Queued.class),
                Map.entry("pool", ClusterCommands.Pools.class),
                Map.entry("wait", RunCommands.Wait.class),
                Map.entry("status", RunCommands.Show.class),
                Map.entry("logs", LogsCommand.class),
                Map.entry("rejects", RejectsCommand.class),
                Map.entry("recover", RunCommands.Recover.class),
                Map.entry("stop", RunCommands.Stop.class),
                Map.entry("abort", RunCommands.Abort.class),
                Map.entry("discard", RunCommands.Discard.class),
                Map.entry("runs", RunsCommand.class),
                Map.entry("workflows", WorkflowCommands.Show.class),
                Map.entry("variables", WorkflowCommands.Persistent.class),
                Map.entry("schedule", WorkflowCommands.Schedule.class),
                Map.entry("reset", WorkflowCommands.Reset.class),
                Map.entry("nodes", ClusterCommands.Nodes.class),
                Map.entry("mode", ClusterCommands.ChangeMode.class),
                Map.entry("drain", ClusterCommands.Drain.class),
                Map.entry("user", UserCommand.class),
                Map.entry("token", TokenCommand.class),
                Map.entry("audit", AuditCommand.class)));
    }

    static String help() {
        return HELP;
    }

    static String unknown(String name) {
        String start = name.substring(0, Math.min(3, name.length()));
        List<String> similar = HELP.lines()
                .filter(line -> line.startsWith("  " + start))
                .map(line -> line.strip().split(" ", 2)[0])
                .toList();
        if (similar.contains(name)) {
            return "pawl: " + name + " needs the full distribution, and this is the client alone\n";
        }
        String hint = similar.isEmpty() ? "see pawl --help" : "did you mean " + String.join(" or ", similar) + "?";
        return "pawl: there is no command " + name + "; " + hint + "\n";
    }
}
