package dev.pawl.client.cli;

import dev.pawl.client.PawlClient;
import dev.pawl.v1.GetVariablesRequest;
import dev.pawl.v1.GetWorkflowRequest;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.ListWorkflowsResponse;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.Variables;
import dev.pawl.v1.Workflow;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands about a deployed workflow. */
final class WorkflowCommands {
    private WorkflowCommands() {}

    private static String table(List<Workflow> workflows) {
        Table table = new Table("WORKFLOW", "VERSION", "SCHEDULE", "NEXT", "LAST RUN");
        for (Workflow workflow : workflows) {
            boolean off = !workflow.getSchedule().isEmpty() && !workflow.getScheduleOn();
            table.add(
                    workflow.getName(),
                    workflow.getFolderVersion(),
                    workflow.getSchedule(),
                    off
                            ? "off"
                            : !workflow.getScheduleHeld().isEmpty()
                                    ? workflow.getScheduleHeld()
                                    : Times.withZone(workflow.getNextFireTime()),
                    workflow.getLastRunId() == 0 ? "" : workflow.getLastRunId() + " " + workflow.getLastStatus());
        }
        return table.or("No workflows; pawl deploy DIR adds a folder of them.");
    }

    @Command(description = "List workflows, or show one with its parameters and tasks.")
    static final class Show extends RemoteCommand {
        @Parameters(arity = "0..1", paramLabel = "FOLDER[/WORKFLOW]")
        private String name = "";

        @Option(
                names = "--search",
                paramLabel = "WORDS",
                description = "Only those with each word in their name, description or a task's name.")
        private String search = "";

        @Override
        int run(PawlClient client) {
            if (!name.contains("/")) {
                ListWorkflowsResponse all = client.listWorkflows(ListWorkflowsRequest.newBuilder()
                        .setFolder(name)
                        .setSearch(search)
                        .build());
                return show(all, () -> table(all.getWorkflowsList()));
            }
            Workflow workflow = client.getWorkflow(
                    GetWorkflowRequest.newBuilder().setWorkflow(name).build());
            Table parameters = new Table("PARAMETER", "TYPE", "DEFAULT");
            workflow.getParametersList()
                    .forEach(parameter -> parameters.add(
                            parameter.getName(),
                            parameter.getType(),
                            parameter.hasDefaultValue() ? parameter.getDefaultValue() : "(required)"));
            Table tasks = new Table("TASK", "TYPE", "AFTER");
            workflow.getTasksList()
                    .forEach(task -> tasks.add(task.getPath(), task.getType(), String.join(", ", task.getAfterList())));
            return show(workflow, () -> table(List.of(workflow)) + "\n" + tasks + "\n" + parameters.or(""));
        }
    }

    @Command(description = "Show or set the persistent variables that a workflow's next run starts with.")
    static final class Persistent extends RemoteCommand {
        @Parameters(index = "0", paramLabel = "FOLDER/WORKFLOW")
        private String workflow = "";

        @Parameters(index = "1..*", paramLabel = "NAME=VALUE", description = "Values to set.")
        private Map<String, String> values = new LinkedHashMap<>();

        @Option(names = "--set", paramLabel = "NAME=VALUE", description = "The same, as an option.")
        private Map<String, String> more = new LinkedHashMap<>();

        @Option(names = "--instance", paramLabel = "NAME", description = "Each instance has its own.")
        private String instance = "";

        @Override
        int run(PawlClient client) {
            Variables variables = values.isEmpty() && more.isEmpty()
                    ? client.getVariables(GetVariablesRequest.newBuilder()
                            .setWorkflow(workflow)
                            .setInstance(instance)
                            .build())
                    : client.setVariables(SetVariablesRequest.newBuilder()
                            .setWorkflow(workflow)
                            .setInstance(instance)
                            .putAllValues(values)
                            .putAllValues(more)
                            .build());
            Table table = new Table("VARIABLE", "VALUE");
            new TreeMap<>(variables.getValuesMap()).forEach((name, value) -> table.add(name, value));
            return show(variables, () -> table.or("No persistent variables."));
        }
    }

    @Command(description = "Show a workflow's schedule, or turn it on or off.")
    static final class Schedule extends RemoteCommand {
        private enum Switch {
            ON,
            OFF
        }

        @Parameters(index = "0", paramLabel = "FOLDER/WORKFLOW")
        private String name = "";

        @Parameters(index = "1", arity = "0..1", paramLabel = "on|off")
        private @Nullable Switch position;

        @Override
        int run(PawlClient client) {
            Workflow workflow = position == null
                    ? client.getWorkflow(
                            GetWorkflowRequest.newBuilder().setWorkflow(name).build())
                    : client.setSchedule(SetScheduleRequest.newBuilder()
                            .setWorkflow(name)
                            .setOn(position == Switch.ON)
                            .build());
            return show(workflow, () -> table(List.of(workflow)));
        }
    }

    @Command(description = "Clear a real-time session's restart state, so that its next run is a cold start.")
    static final class Reset extends RemoteCommand {
        @Parameters(paramLabel = "FOLDER/WORKFLOW")
        private String workflow = "";

        @Option(names = "--task", paramLabel = "PATH", description = "Needed if it has several real-time sessions.")
        private String task = "";

        @Option(names = "--instance", paramLabel = "NAME")
        private String instance = "";

        @Option(
                names = "--token",
                paramLabel = "SOURCE=TOKEN",
                description = "Where a source starts; for Kafka, as in 0:120,1:97 or latest. May be repeated.")
        private Map<String, String> tokens = new LinkedHashMap<>();

        @Override
        int run(PawlClient client) {
            return printer(client)
                    .await(client.resetSource(ResetSourceRequest.newBuilder()
                            .setWorkflow(workflow)
                            .setTask(task)
                            .setInstance(instance)
                            .putAllTokens(tokens)
                            .build()));
        }
    }
}
