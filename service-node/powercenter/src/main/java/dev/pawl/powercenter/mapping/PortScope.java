package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/** What an expression sees in a transformation: its ports, the mapping's variables, and lookups that it may call. */
final class PortScope implements Translator.Surroundings {
    private static final int MAX_FUNCTION_CALLS = 1_000;

    private final StepWriter step;
    private final Pipeline pipeline;
    private final Function<String, Scalar> ports;
    private final Conversions convert;
    private final BiFunction<Operation, List<Term>, Scalar> aggregates;
    private final List<String> calling;
    private Set<String> ownColumns = Set.of();

    PortScope(StepWriter step, Pipeline pipeline, Function<String, Scalar> ports) {
        this(
                step,
                pipeline,
                ports,
                step.convert(),
                (operation, arguments) -> {
                    throw new Unconvertible(
                            operation + " here is outside an aggregator's output port, or inside another aggregate");
                },
                new ArrayList<>());
    }

    private PortScope(
            StepWriter step,
            Pipeline pipeline,
            Function<String, Scalar> ports,
            Conversions convert,
            BiFunction<Operation, List<Term>, Scalar> aggregates,
            List<String> calling) {
        this.step = step;
        this.pipeline = pipeline;
        this.ports = ports;
        this.convert = convert;
        this.aggregates = aggregates;
        this.calling = calling;
    }

    PortScope withAggregates(BiFunction<Operation, List<Term>, Scalar> functions) {
        return new PortScope(step, pipeline, ports, convert, functions, calling);
    }

    /** For SQL that stands apart from the step's layers: it can add no column, and its failures go unrecorded.
     *
     * @param ownColumns those that only that SQL has
     */
    PortScope detached(Set<String> ownColumns) {
        PortScope scope = new PortScope(step, pipeline, ports, step.draft().conversions(), aggregates, calling);
        scope.ownColumns = ownColumns;
        return scope;
    }

    RowFailures failures() {
        return convert.failures();
    }

    Translator translator() {
        return new Translator(this, convert);
    }

    /** The same as {@link #evaluate}; or NULL, with the reason kept for the report. */
    Scalar attempt(Element port) {
        return step.draft()
                .context()
                .attempt(
                        step.node().described() + ", port " + port.name(),
                        () -> evaluate(port),
                        () -> Scalar.nullOf(PortType.NULL));
    }

    /** A port's expression as the port's type. A row error gives the port's default value, if it has one. */
    Scalar evaluate(Element port) {
        RowFailures failures = convert.failures();
        failures.at(port.name());
        int before = failures.count();
        PortType type = convert.port(port);
        Scalar value = convert.to(translator().translate(port.get("EXPRESSION")), type);
        if (port.get("EXPRESSION").matches("(?is).*\\bMD5\\s*\\(.*")) {
            step.draft()
                    .context()
                    .note("MD5 gives lower case, as PowerCenter's manual says; if your stored hashes are in upper"
                            + " case, put upper() around it");
        }
        String fallback = port.get("DEFAULTVALUE");
        if (Translator.isBlank(fallback)
                || fallback.strip().toUpperCase(Locale.ROOT).startsWith("ERROR")) {
            return value;
        }
        return failures.withdraw(before)
                .map(failed -> {
                    Scalar instead = failures.under(
                            "(" + failed + ")", () -> convert.to(translator().translate(fallback), type));
                    return Scalar.of("CASE WHEN " + failed + " THEN " + instead + " ELSE " + value + " END", type);
                })
                .orElse(value);
    }

    @Override
    public Scalar port(String name) {
        return name.equalsIgnoreCase(StoredProcedure.RESULT.sql()) ? StoredProcedure.RESULT : ports.apply(name);
    }

    @Override
    public Scalar variable(String name) {
        return names().value(name, convert.exact());
    }

    @Override
    public boolean isVariable(String name) {
        return names().isDeclared(name);
    }

    private DollarNames names() {
        return step.draft().context().names().within(step.node());
    }

    @Override
    public Scalar overRows(Operation operation, List<Term> arguments, Translator translator) {
        if (operation.family() == Operation.Family.AGGREGATE) {
            return aggregates.apply(operation, arguments);
        }
        requireAttached(operation.name());
        if (operation == Operation.CUME) {
            Scalar amount = convert.number(arguments.get(0).accept(translator));
            String counted = arguments.size() == 1
                    ? amount.sql()
                    : "CASE WHEN " + convert.truth(arguments.get(1).accept(translator)) + " THEN " + amount + " END";
            PortType type = amount.type().is(PortType.Kind.DOUBLE)
                    ? PortType.DOUBLE
                    : PortType.decimal(amount.type().scale());
            return step.keep(
                    "cume", Scalar.of("sum(" + convert.failures().whereReached(counted) + ") " + step.window(), type));
        }
        return set(operation, arguments, translator);
    }

    private Scalar set(Operation operation, List<Term> arguments, Translator translator) {
        if (!(arguments.get(0) instanceof Term.Name name) || !name.text().startsWith("$$")) {
            throw new Unconvertible(operation + " must be given a mapping variable");
        }
        if (!step.rows().operation().equals(RowSet.INSERT)) {
            throw new Unconvertible(operation + " on rows that are marked for update or delete");
        }
        Element declared = names().declaration(name.text());
        String variable = names().assignable(name.text());
        Scalar start = variable(name.text());
        Scalar given = arguments.size() == 1
                ? Scalar.of("1", PortType.INTEGER)
                : convert.to(arguments.get(1).accept(translator), convert.port(declared));
        String column = step.keep(
                        "set_" + variable, Scalar.of(convert.failures().whereReached(given.sql()), given.type()))
                .sql();
        boolean least = operation == Operation.SETMINVARIABLE
                || (operation == Operation.SETVARIABLE
                        && declared.get("AGGFUNCTION").equalsIgnoreCase("MIN"));
        String extreme = least ? "least" : "greatest";
        String aggregate = switch (operation) {
            case SETMAXVARIABLE -> "max(" + column + ")";
            case SETMINVARIABLE -> "min(" + column + ")";
            case SETCOUNTVARIABLE -> "count(" + column + ")";
            default -> "arg_max(" + column + ", " + RowSet.ORDER + ")";
        };
        // What is saved is the last value or the start value, whichever the variable's aggregation prefers.
        BinaryOperator<String> combine =
                (a, b) -> operation == Operation.SETCOUNTVARIABLE ? a + " + " + b : extreme + "(" + a + ", " + b + ")";
        SessionDraft draft = step.draft();
        step.afterwards(() -> draft.setFinalValue(
                variable,
                combine.apply(draft.finalValue(variable), "(SELECT " + aggregate + " " + step.fromReached() + ")")));
        String running = aggregate + " " + step.window();
        return step.keep(
                variable,
                Scalar.of(
                        operation == Operation.SETVARIABLE
                                ? "coalesce(" + running + ", " + start + ")"
                                : combine.apply(start.sql(), running),
                        start.type()));
    }

    @Override
    public Scalar external(String kind, String name, List<Scalar> arguments) {
        if (kind.equals("LKP")) {
            return lookUp(pipeline.lookup(step.draft().context().graph().called(step.node(), name)), name, arguments);
        }
        if (kind.equals("SP")) {
            requireAttached(":SP." + name);
            return new StoredProcedure(
                            step.draft(), step.draft().context().graph().called(step.node(), name))
                    .call(step, arguments);
        }
        if (!kind.equals("UDF")) {
            throw new Unconvertible("the call :" + kind + "." + name + " has no translation");
        }
        Element function = step.node().origin().find("EXPRMACRO", name).element();
        List<Element> parameters = function.ordered("MACROARGUMENT", "ARGORDER");
        calling.add(name);
        if (parameters.size() != arguments.size() || calling.size() > MAX_FUNCTION_CALLS) {
            throw new Unconvertible(":UDF." + name + " is called with the wrong number of arguments, or without end");
        }
        Map<String, Scalar> bound = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (int i = 0; i < parameters.size(); i++) {
            bound.put(parameters.get(i).name(), arguments.get(i));
        }
        Function<String, Scalar> inner = parameter -> Optional.ofNullable(bound.get(parameter))
                .orElseThrow(() -> new Unconvertible(":UDF." + name + " has no argument " + parameter));
        PortScope body = new PortScope(step, pipeline, inner, convert, aggregates, calling);
        body.ownColumns = ownColumns;
        return body.translator().translate(function.get("EXPRESSION"));
    }

    /** What does not depend on a port's earlier value can be looked up for all rows before that is computed. */
    private Scalar lookUp(Lookup lookup, String name, List<Scalar> arguments) {
        List<Scalar> keys = lookup.keys(convert, arguments);
        if (convert.equals(step.convert())) {
            return lookup.call(step, keys);
        }
        if (keys.stream()
                .anyMatch(key -> ownColumns.stream().anyMatch(column -> SessionDraft.names(key.sql(), column)))) {
            throw new Unconvertible(":LKP." + name + " is given the earlier value of the variable port that it is in");
        }
        return step.convert().failures().under("FALSE", () -> lookup.call(step, keys));
    }

    private void requireAttached(String call) {
        if (!convert.equals(step.convert())) {
            throw new Unconvertible(call + " is in a variable port that depends on its own earlier value");
        }
    }
}
