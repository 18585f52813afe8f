package dev.pawl.engine;

import dev.pawl.api.WorkflowNames;
import dev.pawl.definition.Body;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Dependencies;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Schedule;
import dev.pawl.definition.Source;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.spi.Place;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.WorkflowState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What only a cluster can say of a folder's next version: how it stands to the other folders, and what it removes. */
record DeploymentChecks(DecisionLog decisions, Caller caller, FolderState next, Folder folder) {
    List<DefinitionFault> faults(boolean removalConfirmed) {
        String name = next.getName();
        Dependencies all = new Dependencies().add(name, folder);
        decisions.state().folders().stream()
                .filter(other -> !other.getName().equals(name))
                .forEach(other -> all.add(other.getName(), decisions.catalog().folder(other.getDigest())));
        List<DefinitionFault> faults = new ArrayList<>(all.cycles(name));
        all.all().stream().filter(each -> each.from().startsWith(name + "/")).forEach(each -> check(each, faults));
        for (WorkflowDefinition workflow : folder.workflows().values()) {
            new Pools(decisions)
                    .unknownIn(workflow)
                    .forEach(task -> faults.add(DefinitionFault.warning(task.place(), Pools.missing(task.pool()))));
        }
        List<Deployments.Deployed> before = decisions
                .state()
                .folder(name)
                .map(new Deployments(decisions)::in)
                .orElse(List.of());
        for (Deployments.Deployed old : before) {
            List<String> ties = folder.workflow(old.workflow().name()).isPresent() ? List.of() : ties(old, all);
            if (!ties.isEmpty()) {
                faults.add(new DefinitionFault(
                        "",
                        0,
                        "this removes " + old.name() + ", which " + String.join(", and ", ties)
                                + (removalConfirmed ? "" : ". If that is meant, add --confirm-removal"),
                        removalConfirmed));
            }
        }
        return faults;
    }

    private void check(Dependencies.Dependency dependency, List<DefinitionFault> faults) {
        Place place = dependency.task().place();
        boolean own = dependency.folder().equals(next.getName());
        if (!own
                && !new Rights(
                                caller,
                                FolderState.newBuilder()
                                        .setName(dependency.folder())
                                        .build())
                        .mayUse(dependency.isCall())) {
            faults.add(DefinitionFault.error(
                    place,
                    ("%s may not %s the workflows of %s, and so cannot deploy this task; an administrator"
                                    + " can allow it: pawl user grant %1$s %4$s:%3$s")
                            .formatted(
                                    caller.getUser(),
                                    dependency.isCall() ? "start" : "see",
                                    dependency.folder(),
                                    dependency.isCall() ? "operator" : "viewer")));
            return;
        }
        Optional<WorkflowDefinition> other = own
                ? folder.workflow(dependency.to().substring(next.getName().length() + 1))
                : new Deployments(decisions).find(dependency.to()).map(Deployments.Deployed::workflow);
        List<String> found = other.map(workflow -> dependency
                        .task()
                        .body(Body.Call.class)
                        .map(workflow::faultsOf)
                        .orElse(List.of()))
                .orElse(List.of(
                        "there is no workflow " + dependency.to() + (own ? "" : " yet, so this task would fail")));
        // The other folder may be deployed next.
        found.forEach(
                fault -> faults.add(own ? DefinitionFault.error(place, fault) : DefinitionFault.warning(place, fault)));
    }

    private List<String> ties(Deployments.Deployed old, Dependencies all) {
        List<String> ties = new ArrayList<>();
        WorkflowState state = decisions.state().workflow(old.name());
        Schedule schedule = old.workflow().schedule();
        if (schedule != null
                && Schedules.isOn(state, schedule)
                && decisions.settings().schedules()) {
            ties.add("is scheduled");
        }
        all.all().stream()
                .filter(each -> each.to().equals(old.name()))
                .findFirst()
                .ifPresent(each -> ties.add((each.isCall() ? "is called by " : "is waited for by ")
                        + (new Rights(
                                                caller,
                                                FolderState.newBuilder()
                                                        .setName(WorkflowNames.folderOf(each.from()))
                                                        .build())
                                        .mayUse(false)
                                ? each.from()
                                : "a workflow of another folder")));
        old.workflow().allTasks().stream()
                .flatMap(task -> task.session().stream())
                .flatMap(session -> session.sources().stream())
                .filter(source -> source instanceof Source.Changes
                        || (source instanceof Source.Queue queue
                                && queue.destination().topic()))
                .findFirst()
                .ifPresent(source -> ties.add("may hold a slot or a subscription at the connection "
                        + source.connection() + ", where it would keep the server from freeing its log"));
        return ties;
    }
}
