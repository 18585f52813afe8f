package dev.pawl.definition;

import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Expression;
import dev.pawl.expression.Scope;
import dev.pawl.expression.Spelling;
import dev.pawl.expression.TaskField;
import dev.pawl.expression.Template;
import dev.pawl.spi.Place;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A scope that knows names and types and no values, so that using it checks an expression or a template. */
final class DeclaredNames implements Scope {
    private static final Set<TaskField> OF_SESSIONS =
            EnumSet.range(TaskField.FIRST_ERROR_CODE, TaskField.TOTAL_TRANS_ERRORS);

    private final WorkflowDefinition workflow;
    private final String path;
    private final Faults faults;

    /** @param path of the task whose expressions are checked; empty for the workflow's own texts */
    DeclaredNames(WorkflowDefinition workflow, String path, Faults faults) {
        this.workflow = workflow;
        this.path = path;
        this.faults = faults;
    }

    @Override
    public Value variable(String name) {
        if (declared(name).secret()) {
            throw new ExpressionException("$$" + name + " is secret, and from here its value would be stored or shown;"
                    + " only commands and the SQL of sessions can use it, and not a set");
        }
        return Value.nullOf(declared(name).type());
    }

    /** For a name in SQL, which may be that of a secret parameter. */
    void checkDeclared(String name, Place place) {
        report(place, () -> declared(name));
    }

    @Override
    public Value builtIn(BuiltIn builtIn) {
        return Value.nullOf(builtIn.type());
    }

    @Override
    public Value taskField(String name, TaskField field) {
        TaskDefinition task = FieldOwner.find(workflow, path, name, field)
                .map(FieldOwner::task)
                .orElseThrow(
                        () -> new ExpressionException("there is no task " + name + Spelling.hint(name, siblings())));
        if ((field == TaskField.CONDITION && task.kind() != Body.Kind.DECISION)
                || (OF_SESSIONS.contains(field) && task.kind() != Body.Kind.SESSION)) {
            throw new ExpressionException("only a " + (field == TaskField.CONDITION ? "decision" : "session") + " has "
                    + field.key() + ", and " + name + " is a " + task.kind().key() + " task");
        }
        return Value.nullOf(field.type());
    }

    void checkNotSecret(String name, Place place) {
        workflow.variable(path, name).ifPresent(declared -> report(place, () -> variable(name)));
    }

    void check(@Nullable Template template, Place place) {
        if (template != null) {
            report(place, () -> template.render(this));
        }
    }

    /** @param role what the value is for, in a message */
    void check(Expression expression, ValueType wanted, String role, Place place) {
        report(
                place,
                () -> expression
                        .type(this)
                        .filter(type -> !type.isLike(wanted))
                        .ifPresent(type -> faults.error(
                                place,
                                role + " needs a value of type " + wanted.key() + ", but this is of type " + type.key()
                                        + (wanted == ValueType.BOOLEAN
                                                ? "; compare it with something"
                                                : "; convert it with TO_CHAR, TO_DECIMAL or TO_DATE"))));
    }

    /** @param wanted the parameter that it is for; null if that is not known here */
    void check(Argument argument, @Nullable Variable wanted) {
        Optional<Variable> whole = argument.whole().flatMap(name -> workflow.variable(path, name));
        if (whole.filter(Variable::secret).isEmpty()) {
            check(argument.value(), argument.place());
        } else if (wanted != null && !wanted.secret()) {
            faults.error(
                    argument.place(),
                    argument.value() + " is secret, so " + wanted.name() + " must be declared secret too");
        }
        if (wanted != null && !argument.value().text().contains("$")) {
            if (wanted.secret()) {
                faults.error(
                        argument.place(),
                        "a value for the secret " + wanted.name()
                                + " would be stored with the folder; hand a secret parameter on");
            }
            report(argument.place(), () -> wanted.type().parse(argument.value().text()));
        }
    }

    /** The variable of this name, which something assigns. */
    Optional<Variable> assigned(String name, Place place) {
        report(place, () -> {
            if (declared(name).parameter()) {
                faults.error(place, name + " is a parameter, which is fixed for a run; declare it under variables");
            }
        });
        return workflow.variable(path, name);
    }

    void report(Place place, Runnable check) {
        try {
            check.run();
        } catch (ExpressionException e) {
            faults.error(place, String.valueOf(e.getMessage()));
        }
    }

    private Variable declared(String name) {
        return workflow.variable(path, name)
                .orElseThrow(
                        () -> new ExpressionException("$$" + name + " is not declared under parameters or variables"
                                + Spelling.hint(name, workflow.declared().keySet())));
    }

    private List<String> siblings() {
        List<TaskList> lists = workflow.task(path)
                .flatMap(task -> workflow.task(task.parentPath()))
                .map(parent -> parent.body().children())
                .orElse(List.of(workflow.tasks()));
        return lists.stream()
                .flatMap(list -> list.all().stream())
                .limit(200)
                .map(TaskDefinition::name)
                .toList();
    }
}
