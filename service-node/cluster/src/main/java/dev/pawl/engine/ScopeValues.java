package dev.pawl.engine;

import com.google.common.collect.Lists;
import dev.pawl.definition.Argument;
import dev.pawl.definition.Body;
import dev.pawl.definition.OwnVariables;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Where a run keeps its variables: with the innermost scope that has one to itself, or else with the run. */
record ScopeValues(RunAdvance advance) {
    /** The variables as the task at this path sees them. */
    RunValues visible(String path) {
        RunValues values = new RunValues(advance.run().state().getVariablesList());
        advance.run().around(path).forEach(scope -> values.putAll(scope.getOwnList()));
        return values;
    }

    /** A task goes on with the variables that it first began with. */
    void keepFor(TaskState.Builder state) {
        if (!state.hasVariables()) {
            state.setVariables(
                    Bindings.newBuilder().addAllValues(visible(state.getPath()).list()));
        }
    }

    void assign(String path, List<Binding> assignments) {
        List<Binding> left = new ArrayList<>(assignments);
        for (TaskState scope : left.isEmpty()
                ? List.<TaskState>of()
                : Lists.reverse(advance.run().around(path))) {
            left.removeAll(assignOwn(scope, left));
        }
        if (!left.isEmpty()) {
            RunState run = advance.run().state();
            advance.decisions()
                    .write(run.toBuilder()
                            .clearVariables()
                            .addAllVariables(new RunValues(run.getVariablesList())
                                    .putAll(left)
                                    .list()));
        }
    }

    /** Sets those of the variables that the scope has to itself, and gives them. */
    List<Binding> assignOwn(TaskState scope, List<Binding> assignments) {
        RunValues own = new RunValues(scope.getOwnList());
        List<Binding> its = assignments.stream()
                .filter(each -> own.find(each.getName()).isPresent())
                .toList();
        if (!its.isEmpty()) {
            advance.decisions()
                    .write(scope.toBuilder()
                            .clearOwn()
                            .addAllOwn(own.putAll(its).list()));
        }
        return its;
    }

    /** Gives a worklet or an iteration its arguments, and the variables of its own that it does not have yet. */
    void open(TaskDefinition scope, TaskState.Builder state) {
        List<Argument> arguments = scope.body().arguments();
        if (state.getIteration() == 0) {
            state.clearArguments();
        }
        for (int at = 0; at < arguments.size(); at++) {
            state.addArguments(
                    typed(value(arguments.get(at), state), scope.body().bound().get(at)));
        }
        OwnVariables outline = advance.decisions().outlines().own(advance.written());
        RunValues own = new RunValues(state.getOwnList());
        for (Variable variable :
                scope.kind() == Body.Kind.FOR_EACH ? List.<Variable>of() : outline.of(scope.writtenPath())) {
            boolean inherited = state.getIteration() > 0
                    || outline.isAssignedByTheRun(variable)
                    || new RunValues(advance.run().state().getGivenList())
                            .find(variable.name())
                            .isPresent();
            if (own.find(variable.name()).isEmpty()) {
                Binding outer = visible(scope.path()).find(variable.name()).orElseThrow();
                state.addOwn(
                        inherited
                                ? outer
                                : RunValues.binding(outer.getName(), Objects.requireNonNull(variable.defaultValue())));
            }
        }
    }

    /** It is the same each time that the task begins, unless a person has given other values. */
    Binding value(Argument argument, TaskState.Builder state) {
        keepFor(state);
        RunScope scope = new RunScope(advance.run(), advance.workflow(), state.build(), state.getStartMillis());
        return argument.whole()
                .flatMap(scope::binding)
                .map(whole -> whole.toBuilder().setName(argument.name()).build())
                .orElseGet(() -> RunValues.confined(
                        RunValues.binding(
                                argument.name(), Value.of(argument.value().render(scope))),
                        ConfinedReads.occurIn(scope, argument.value()::render)));
    }

    Binding typed(Binding value, Variable wanted) {
        try {
            Binding typed = value.getSecret()
                    ? value.toBuilder().setName(wanted.name()).build()
                    : RunValues.confined(
                            RunValues.binding(
                                    wanted.name(), RunValues.value(value).to(wanted.type())),
                            value.getConfined());
            return wanted.secret() ? advance.decisions().settings().secrets().encrypt(typed) : typed;
        } catch (ExpressionException e) {
            throw new ExpressionException(wanted.name() + ": " + e.getMessage());
        }
    }
}
