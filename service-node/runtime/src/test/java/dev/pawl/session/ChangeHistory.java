package dev.pawl.session;

import java.util.List;
import java.util.stream.Collectors;

/**
 * A case of the changes generator: tables, and what happens to them around the runs of a session that copies them.
 *
 * @param setup makes and fills the tables
 * @param mayRefuse whether the tables are such that Pawl may refuse them
 */
record ChangeHistory(List<String> setup, List<Table> tables, boolean mayRefuse, List<Step> steps) {
    /**
     * A captured table.
     *
     * @param copy what follows the name in the CREATE TABLE of its copy
     * @param spelled whether the copy holds values as text, and so is compared only with a snapshot
     */
    record Table(String name, String copy, boolean spelled) {}

    enum Kind {
        /** Statements of the source's application. Any may fail, as long as the capture is not the cause. */
        SQL,
        /** A run of the session, until it has caught up. */
        RUN,
        RESTART,
        PURGE
    }

    /**
     * @param statements run on a new connection that commits each, unless they begin a transaction. One with
     *     {@code {copy}} in it is run for each copy, with that copy's suffix
     * @param mayRefuse whether Pawl may refuse to go on after this step
     */
    record Step(Kind kind, List<String> statements, boolean mayRefuse) {
        static final Step RUN = new Step(Kind.RUN, List.of(), false);
        static final Step RESTART = new Step(Kind.RESTART, List.of(), false);
        static final Step PURGE = new Step(Kind.PURGE, List.of(), true);

        static Step sql(List<String> statements) {
            return new Step(Kind.SQL, statements, false);
        }

        static Step refusable(List<String> statements) {
            return new Step(Kind.SQL, statements, true);
        }
    }

    ChangeHistory with(List<Step> others) {
        return new ChangeHistory(setup, tables, mayRefuse, others);
    }

    @Override
    public String toString() {
        return String.join(";\n", setup) + ";\n-- " + tables + "\n-- RUN\n"
                + steps.stream()
                        .map(step -> step.kind() == Kind.SQL
                                ? String.join("; ", step.statements()) + ";\n"
                                : "-- " + step.kind() + "\n")
                        .collect(Collectors.joining())
                + "-- RUN";
    }
}
