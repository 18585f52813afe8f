package dev.pawl.expression;

import dev.pawl.spi.rows.Value;
import java.time.ZoneId;
import java.util.function.Consumer;

/** Finds out whether a template or an expression reads a value from a caller who may not deploy the folder. */
public final class ConfinedReads implements Scope {
    private final Scope scope;
    private boolean found;

    private ConfinedReads(Scope scope) {
        this.scope = scope;
    }

    public static boolean occurIn(Scope scope, Consumer<Scope> evaluation) {
        ConfinedReads reads = new ConfinedReads(scope);
        evaluation.accept(reads);
        return reads.found;
    }

    @Override
    public Value variable(String name) {
        found |= scope.isConfined(name);
        return scope.variable(name);
    }

    @Override
    public Value builtIn(BuiltIn builtIn) {
        found |= builtIn == BuiltIn.INSTANCE_NAME && scope.isInstanceConfined();
        return scope.builtIn(builtIn);
    }

    @Override
    public ZoneId zone() {
        return scope.zone();
    }

    /** An error may quote any value. */
    @Override
    public Value taskField(String task, TaskField field) {
        found |= field == TaskField.ERROR_MSG || field == TaskField.FIRST_ERROR_MSG;
        return scope.taskField(task, field);
    }
}
