package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.spi.rows.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A variable port that either adds to its own earlier value or starts afresh, as counters and totals do. A window can
 * compute it many times faster than the recursion that other such ports need.
 *
 * @param goesOn true in a row that adds to the earlier value
 * @param amount what the row adds, or starts with
 */
record RunningTotal(Term goesOn, Term amount) {
    static Optional<RunningTotal> of(Term term, String port) {
        if (!mentions(term, port)) {
            return Optional.of(new RunningTotal(new Term.Literal(Value.of(false)), term));
        }
        if (!(term instanceof Term.Call call)) {
            return Optional.of(new RunningTotal(new Term.Literal(Value.of(true)), new Term.Literal(Value.of(0))))
                    .filter(unused -> term.arguments().isEmpty());
        }
        List<Term> arguments = call.arguments();
        Operation operation = call.operation();
        if (operation == Operation.IIF && arguments.size() == 3 && !mentions(arguments.get(0), port)) {
            return of(arguments.get(1), port)
                    .flatMap(yes -> of(arguments.get(2), port)
                            .map(no -> new RunningTotal(
                                    new Term.Call(operation, List.of(arguments.get(0), yes.goesOn, no.goesOn)),
                                    new Term.Call(operation, List.of(arguments.get(0), yes.amount, no.amount)))));
        }
        if ((operation == Operation.ADD || operation == Operation.SUBTRACT) && !mentions(arguments.get(1), port)) {
            return of(arguments.get(0), port)
                    .map(left -> new RunningTotal(
                            left.goesOn, new Term.Call(operation, List.of(left.amount, arguments.get(1)))));
        }
        return Optional.empty();
    }

    private static boolean mentions(Term term, String port) {
        return (term instanceof Term.Name name && name.text().equalsIgnoreCase(port))
                || term.arguments().stream().anyMatch(each -> mentions(each, port));
    }

    /**
     * Adds the port's column. Once an amount is NULL, so is the total until it starts afresh.
     *
     * @param failed asked once the SQL is written: the condition of the rows that leave the total as it is
     */
    Scalar write(
            StepWriter step, Translator translator, String port, PortType type, Supplier<Optional<String>> failed) {
        Conversions convert = step.convert();
        convert.failures().at(port);
        Scalar added = step.keep(port + "_amount", convert.to(amount.accept(translator), type));
        Scalar continues = convert.truth(goesOn.accept(translator));
        Optional<String> skipped = failed.get();
        if (skipped.isPresent()) {

            added = step.keep(
                    port + "_added", Scalar.of("CASE WHEN " + skipped.get() + " THEN 0 ELSE " + added + " END", type));
            continues = continues.sql().equals("TRUE")
                    ? continues
                    : Scalar.of("CASE WHEN " + skipped.get() + " THEN TRUE ELSE " + continues + " END", PortType.TRUTH);
        }
        List<String> partition = new ArrayList<>();
        if (!continues.sql().equals("TRUE")) {
            partition.add(step.keep(
                            port + "_starts",
                            Scalar.of("count_if(NOT " + continues.operand() + ") " + step.window(), PortType.BIGINT))
                    .sql());
        }
        String over = " " + step.window(partition);
        Scalar total = step.keep(
                port,
                Scalar.of(
                        "CASE WHEN bool_and(" + added + " IS NOT NULL)" + over + "\nTHEN CAST(sum(" + added + ")" + over
                                + " AS " + type.sql() + ") END",
                        type));
        if (type.is(PortType.Kind.INTEGER) && type.size() < PortType.BIGINT.size()) {
            // A sum cannot skip the rows that would make it overflow.
            convert.failures()
                    .abort(
                            total + " IS NOT NULL AND TRY_CAST(" + total + " AS " + type.narrowestInteger()
                                    + ") IS NULL",
                            "the total in " + port + " has outgrown its type; make the port a bigint");
        }
        return total;
    }
}
