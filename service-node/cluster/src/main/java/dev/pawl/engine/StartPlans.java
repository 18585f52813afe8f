package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.v1.PlannedValue;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.StartPlan;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RunState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Says which values a start would use, and holds it to that. */
record StartPlans(DecisionLog decisions, Caller caller, Optional<NamedFile> file, RunState preset) {
    StartPlan plan(StartRunRequest request) {
        Optional<LiveRun> recovered = new Starts(decisions).earlier(request);
        Deployments.Deployed deployed = new Deployments(decisions).get(request.getWorkflow());
        RunInputs inputs = new RunInputs(decisions, deployed, caller);
        List<String> warnings = new ArrayList<>();
        List<PlannedValue> values = recovered
                .map(run -> inputs.shown(inputs.kept(run.state(), request.getParametersMap(), file, List.of())))
                .orElseGet(() -> inputs.plan(
                        request, file, new Starts(decisions).onService(preset, request.getService()), warnings));
        StartPlan.Builder plan = StartPlan.newBuilder()
                .setWorkflow(deployed.name())
                .setFolderVersion(deployed.folder().getVersion())
                .addAllValues(values)
                .setRecovers(recovered.map(run -> run.id().value()).orElse(0L));
        return plan.setDigest(
                        request.getParametersCount() == 0
                                ? RequestIds.whole(plan.build()).getDigest()
                                : digestOf(request))
                .addAllWarnings(warnings)
                .build();
    }

    void checkSeen(StartBackfillRequest request) {
        checkSeen(StartRunRequest.newBuilder()
                .setWorkflow(request.getWorkflow())
                .setInstance(request.getInstance())
                .setFresh(true)
                .setPlan(request.getPlan())
                .build());
    }

    void checkSeen(StartRunRequest request) {
        if (!request.getPlan().isEmpty() && !request.getPlan().equals(digestOf(request))) {
            throw new Refusal(
                    Reason.WRONG_STATE,
                    "nothing was started, since the version or the values of " + request.getWorkflow()
                            + " have changed after they were shown; look at them again");
        }
    }

    /** What a person types is not part of what they were shown. */
    private String digestOf(StartRunRequest request) {
        return plan(request.toBuilder().clearParameters().build()).getDigest();
    }
}
