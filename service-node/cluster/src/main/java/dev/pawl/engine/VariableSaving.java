package dev.pawl.engine;

import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.wire.Binding;
import dev.pawl.wire.RunState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Saves a run's persistent variables, but for those whose saved value would then be untrue. The run says which. */
record VariableSaving(RunAdvance advance) {
    /** Saves those of a successful task's assignments that must not wait for the run to succeed. */
    void withTask(List<Binding> assignments) {
        List<Binding> values = only(assignments, Variable::savedWithTask);
        if (!values.isEmpty()) {
            save(values, new MarkStanding(advance.decisions(), advance.run()), false);
        }
    }

    /** Saves what the run changed, so that a value which a person set meanwhile is not put back. */
    void atSuccess() {
        List<Binding> values = only(advance.run().state().getVariablesList(), Variable::persistent);
        if (!values.isEmpty()) {
            MarkStanding standing = new MarkStanding(advance.decisions(), advance.run());
            save(
                    only(
                            values,
                            variable -> standing.isUnsaved(variable.name())
                                    && (!variable.savedWithTask()
                                            || !standing.given(variable.name()).isEmpty())),
                    standing,
                    true);
        }
    }

    private List<Binding> only(List<Binding> values, Predicate<Variable> test) {
        return values.stream()
                .filter(each -> !advance.run().state().getLeavesMarks())
                .filter(each ->
                        advance.workflow().variable(each.getName()).filter(test).isPresent())
                .toList();
    }

    private void save(List<Binding> values, MarkStanding standing, boolean atEnd) {
        List<Binding> kept = new ArrayList<>();
        for (Binding value : values) {
            String name = value.getName();
            Optional<String> obstacle = obstacle(name, standing, atEnd);
            if (obstacle.isEmpty()) {
                kept.add(value);
            } else if ((atEnd || standing.given(name).isEmpty())
                    && !standing.given(name).contains(value)
                    && !RunValues.same(Optional.of(value), standing.saved(name))) {
                new FollowUpWork(advance)
                        .warn("$$" + name + " is not saved, because " + obstacle.get() + ". The next run starts with "
                                + standing.saved(name).map(Binding::getText).orElse("its default")
                                + "; to go on from this run's value: " + standing.setting(name, Optional.of(value)));
            }
        }
        if (!kept.isEmpty()) {
            new Deployments(advance.decisions()).save(State.Instance.of(advance.run()), kept);
            RunState state = advance.run().state();
            advance.decisions()
                    .write(state.toBuilder()
                            .clearSavedSince()
                            .addAllSavedSince(new RunValues(state.getSavedSinceList())
                                    .putAll(kept)
                                    .list()));
        }
    }

    private static Optional<String> obstacle(String name, MarkStanding standing, boolean atEnd) {
        Optional<TaskDefinition> owed = atEnd ? standing.mark(name).flatMap(standing::owedNeeder) : Optional.empty();
        if (owed.isPresent()) {
            return Optional.of(owed.get().path() + " has not loaded its rows");
        }
        if (!standing.given(name).isEmpty()) {
            // Rows that it added beyond the saved value would otherwise be added again.
            return Optional.of("it was given a value for this run").filter(why -> !standing.hasLoadedBeyondSaved(name));
        }
        return Optional.of("another run, or a person, has set it since this run read it")
                .filter(why -> !standing.isInStep(name) && !standing.isBeyondSaved(name));
    }
}
