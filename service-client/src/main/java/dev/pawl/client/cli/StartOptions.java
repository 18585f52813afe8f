package dev.pawl.client.cli;

import dev.pawl.v1.StartRunRequest;
import picocli.CommandLine.Option;

/** The options of a start. */
public final class StartOptions {
    @Option(names = "--instance", paramLabel = "NAME", description = "The run's instance name.")
    private String instance = "";

    @Option(
            names = "--from",
            paramLabel = "TASK",
            description = "Start at this task, leaving out what is not after it.")
    private String from = "";

    @Option(names = "--date", paramLabel = "DAY", description = "The day that the run is for. Default: today.")
    private String date = "";

    @Option(names = "--only", paramLabel = "TASK", description = "Run this task alone.")
    private String only = "";

    @Option(names = "--request-id", paramLabel = "ID", description = "A known id gives its run again, and starts none.")
    private String requestId = "";

    @Option(
            names = "--recover",
            description = "If that run (without an id, the last run) did not succeed, recover it instead.")
    private boolean recover;

    @Option(
            names = "--fresh",
            description = "Give up earlier runs that left a target half loaded, or a mark apart from its load.")
    private boolean fresh;

    @Option(
            names = "--os-profile",
            paramLabel = "USER",
            description = "The operating system user that commands run as.")
    private String osProfile = "";

    @Option(names = "--service", paramLabel = "NAME", description = "The service on whose nodes it runs.")
    private String service = "";

    public String instance() {
        return instance;
    }

    /** {@code workflow} is FOLDER/WORKFLOW. */
    public StartRunRequest request(String workflow, InputOptions inputs) {
        StartRunRequest.Builder request = StartRunRequest.newBuilder()
                .setWorkflow(workflow)
                .setInstance(instance)
                .setFromTask(from)
                .setOnlyTask(only)
                .setRunDate(date)
                .setRequestId(requestId)
                .setRecover(recover)
                .setFresh(fresh)
                .setOsProfile(osProfile)
                .setService(service)
                .setForce(inputs.force)
                .putAllParameters(inputs.parameters);
        inputs.parameterFile().ifPresent(request::setParameterFile);
        return request.build();
    }
}
