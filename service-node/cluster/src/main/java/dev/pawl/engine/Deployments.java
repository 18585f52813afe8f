package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.definition.Dependencies;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.v1.Reason;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.SavedVariables;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;

/** The newest version of each folder, and what outlives a workflow's runs. */
record Deployments(DecisionLog decisions) {
    private static final int MOST_VERSIONS = 1000;

    /** A workflow in one version of its folder. */
    record Deployed(FolderState folder, WorkflowDefinition workflow) {
        String name() {
            return folder.getName() + "/" + workflow.name();
        }
    }

    Optional<Deployed> find(String name) {
        int slash = name.indexOf('/');
        return decisions
                .state()
                .folder(name.substring(0, Math.max(0, slash)))
                .flatMap(folder -> decisions
                        .catalog()
                        .folder(folder.getDigest())
                        .workflow(name.substring(slash + 1))
                        .map(workflow -> new Deployed(folder, workflow)))
                .filter(deployed -> deployed.name().equals(name));
    }

    Deployed get(String name) {
        return find(name)
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        name.contains("/")
                                ? "there is no workflow " + name + "; pawl workflows lists those that are deployed"
                                : "a workflow is named FOLDER/WORKFLOW, not " + name + "; pawl workflows lists them"));
    }

    List<Deployed> in(FolderState folder) {
        return decisions.catalog().folder(folder.getDigest()).workflows().values().stream()
                .sorted(Comparator.comparing(WorkflowDefinition::name))
                .map(workflow -> new Deployed(folder, workflow))
                .toList();
    }

    /** Gives the version. Files that are deployed already keep theirs. */
    int deploy(Caller caller, String requestId, FolderState.Builder next) {
        FolderState asked = next.build();
        Optional<Long> answered = decisions.outcomeOf("deploy", requestId, asked);
        if (answered.isPresent()) {
            return answered.get().intValue();
        }
        Optional<FolderState> previous = decisions.state().folder(next.getName());
        next.setVersion(previous.map(FolderState::getVersion).orElse(0));
        new Dependencies()
                .add(next.getName(), decisions.catalog().folder(next.getDigest())).all().stream()
                        .filter(Dependencies.Dependency::isCall)
                        .map(Dependencies.Dependency::folder)
                        .distinct()
                        .filter(other -> new Rights(
                                        caller,
                                        decisions.state().folder(other).orElse(FolderState.getDefaultInstance()))
                                .mayDeploy())
                        .forEach(next::addTrustedIn);
        if (previous.filter(folder -> folder.getDigest().equals(next.getDigest())
                        && folder.getWorkDir().equals(next.getWorkDir())
                        && folder.getOsUser().equals(next.getOsUser()))
                .isPresent()) {
            // Their origins and the directories may be new.
            decisions.write(next.setDeployedBy(previous.get().getDeployedBy())
                    .setDeployedMillis(previous.get().getDeployedMillis())
                    .setRollbackTo(previous.get().getRollbackTo()));
        } else {
            Map<String, Deployed> before = new HashMap<>();
            previous.ifPresent(folder -> in(folder).forEach(each -> before.put(each.name(), each)));
            previous.ifPresent(this::keep);
            decisions.write(next.setVersion(next.getVersion() + 1)
                    .setDeployedBy(caller.getUser())
                    .setDeployedMillis(decisions.now()));
            for (Deployed now : in(next.build())) {
                Deployed old = before.remove(now.name());
                if (old == null
                        || !Objects.equals(
                                old.workflow().schedule(), now.workflow().schedule())) {
                    new Schedules(decisions).plan(now);
                }
            }
            new TreeSet<>(before.keySet()).forEach(decisions::removeWorkflow);
        }
        decisions.remember(
                "deploy",
                requestId,
                next.getVersion(),
                DecisionLog.GENERATED_ID_LIFE,
                List.of(RequestIds.whole(asked)));
        return next.getVersion();
    }

    private void keep(FolderState version) {
        decisions.writeVersion(version, true);
        NavigableMap<Integer, FolderState> kept = decisions.state().estate().versions(version.getName());
        if (kept.size() >= MOST_VERSIONS) {
            decisions.writeVersion(kept.firstEntry().getValue(), false);
        }
    }

    void setVariables(Caller caller, SetVariablesRequest request) {
        Deployed deployed = get(request.getWorkflow());
        EngineLimits.check("an instance name", request.getInstance(), EngineLimits.NAME_LENGTH);
        List<Binding> values = new ArrayList<>();
        request.getValuesMap().forEach((name, text) -> {
            Binding value = new RunInputs(decisions, deployed, caller).given(name, text);
            if (deployed.workflow()
                    .variable(value.getName())
                    .filter(Variable::persistent)
                    .isEmpty()) {
                throw new Refusal(
                        Reason.BAD_REQUEST, name + " is not a persistent variable; give it to a run with --param");
            }
            values.add(value);
        });
        decisions.memory().checkRoomFor("these values", MemoryBudget.bytesOf(request));
        save(new State.Instance(deployed.name(), request.getInstance()), values);
    }

    void save(State.Instance instance, List<Binding> values) {
        decisions.write(SavedVariables.newBuilder()
                .setWorkflow(instance.workflow())
                .setInstance(instance.name())
                .addAllValues(new RunValues(decisions.state().savedVariables(instance))
                        .putAll(values)
                        .list()));
    }
}
