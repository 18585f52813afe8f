package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Translates a mapping from its targets back to its sources, each instance once. */
public final class Pipeline {
    private static final int MAX_LENGTH = 200;
    private static final Set<String> PASSING = Set.of("Expression", "Input Transformation", "Output Transformation");

    private final SessionDraft draft;
    private final Map<MappingInstance, Map<String, RowSet.Cell>> translated = new HashMap<>();
    private final Map<MappingInstance, Lookup> lookups = new HashMap<>();
    private final Map<MappingInstance, Boolean> floating = new HashMap<>();
    private final Map<MappingInstance, Sequence> sequences = new HashMap<>();
    private int depth;

    private Pipeline(SessionDraft draft) {
        this.draft = draft;
    }

    public static SessionDraft translate(MappingContext context, List<MappingInstance> targets) {
        Pipeline pipeline = new Pipeline(new SessionDraft(context));
        new TargetWriter(pipeline).write(targets);
        return pipeline.draft;
    }

    SessionDraft draft() {
        return draft;
    }

    Lookup lookup(MappingInstance node) {
        return lookups.computeIfAbsent(node, each -> Unconvertible.in(each.described(), () -> new Lookup(this, each)));
    }

    /** Begins a transformation's step, with these ports given their inputs. */
    StepWriter open(MappingInstance node, List<Element> ports) {
        return open(node, ports, Optional.empty(), (step, port, value) -> {
            PortType type = step.convert().port(port);
            Scalar converted = step.convert().to(value, type);
            if (Translator.isBlank(port.get("DEFAULTVALUE"))
                    || node.input(port).isEmpty() && port.get("DEFAULTVALUE").startsWith("ERROR")) {
                return converted;
            }
            Translator translator = new PortScope(step, this, step::port).translator();
            Scalar instead = step.convert()
                    .failures()
                    .under(
                            value.operand() + " IS NULL",
                            () -> step.convert().to(translator.translate(port.get("DEFAULTVALUE")), type));
            return Scalar.call(type, "coalesce", converted, instead);
        });
    }

    /** Makes a port's value of what is linked to it. */
    interface Intake {
        Scalar take(StepWriter step, Element port, Scalar value);
    }

    /** @param host the rows to work on if no input has any, as with a sequence's */
    StepWriter open(MappingInstance node, List<Element> ports, Optional<StepWriter> host, Intake intake) {
        List<MappingInstance.Pin> pins =
                ports.stream().flatMap(port -> node.input(port).stream()).toList();
        Map<MappingInstance.Pin, RowSet.Cell> cells = new LinkedHashMap<>();
        pins.stream().filter(pin -> !floats(pin.node())).forEach(pin -> cells.put(pin, cell(outputs(pin.node()), pin)));
        StepWriter step = host.filter(unused -> cells.isEmpty())
                .map(other -> other.beside(node))
                .orElseGet(() -> over(node, cells.values()));
        Map<MappingInstance, Map<String, RowSet.Cell>> drawn = new HashMap<>();
        for (MappingInstance.Pin pin : pins) {
            if (floats(pin.node())) {
                cells.put(pin, cell(drawn.computeIfAbsent(pin.node(), each -> draw(each, step)), pin));
            }
        }
        StepWriter full = cells.isEmpty() ? step : over(node, cells.values());
        for (Element port : ports) {
            full.convert().failures().at(port.name());
            full.input(
                    port,
                    intake.take(
                            full,
                            port,
                            node.input(port)
                                    .map(cells::get)
                                    .map(RowSet.Cell::value)
                                    .orElse(Scalar.nullOf(PortType.NULL))));
        }
        return full;
    }

    private StepWriter over(MappingInstance node, Collection<RowSet.Cell> cells) {
        List<RowSet> flows = cells.stream().map(RowSet.Cell::rows).distinct().toList();
        if (flows.size() != 1) {
            throw new Unconvertible(
                    flows.isEmpty() ? "no rows reach it" : "its inputs come from different flows of rows");
        }
        return new StepWriter(
                draft,
                node,
                flows.get(0),
                cells.stream()
                        .flatMap(cell -> cell.errors().stream())
                        .collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    private static RowSet.Cell cell(Map<String, RowSet.Cell> outputs, MappingInstance.Pin pin) {
        return Optional.ofNullable(outputs.get(pin.port()))
                .orElseThrow(() -> new Unconvertible(pin.node().described() + " has no output port " + pin.port()));
    }

    /** A sequence has no rows of its own, and nor has what is computed from sequences alone. */
    private boolean floats(MappingInstance node) {
        if (floating.putIfAbsent(node, false) == null) {
            floating.put(
                    node,
                    node.type().equals("Sequence")
                            || (PASSING.contains(node.type())
                                    && deeper(() -> node.inputs().stream().allMatch(pin -> floats(pin.node())))));
        }
        return floating.getOrDefault(node, false);
    }

    private Map<String, RowSet.Cell> draw(MappingInstance node, StepWriter consumer) {
        return Unconvertible.in(
                node.described(),
                () -> node.type().equals("Sequence")
                        ? sequences
                                .computeIfAbsent(node, each -> new Sequence(draft, each))
                                .draw(consumer.beside(node))
                        : compute(open(
                                node,
                                inputs(node),
                                Optional.of(consumer),
                                (step, port, value) ->
                                        step.convert().to(value, step.convert().port(port)))));
    }

    private <T> T deeper(Supplier<T> work) {
        if (++depth > MAX_LENGTH) {
            throw new Unconvertible(
                    "its links form a loop, or a chain of more than " + MAX_LENGTH + " transformations");
        }
        T result = work.get();
        depth--;
        return result;
    }

    private Map<String, RowSet.Cell> outputs(MappingInstance node) {
        Map<String, RowSet.Cell> outputs = translated.get(node);
        if (outputs == null) {
            outputs = Unconvertible.in(node.described(), () -> deeper(() -> transform(node)));
            translated.put(node, outputs);
        }
        return outputs;
    }

    /** A mapplet's own ports are all passed on, whichever way they face. */
    private static List<Element> inputs(MappingInstance node) {
        return node.type().equals("Expression") ? node.ports("INPUT") : node.ports();
    }

    private Map<String, RowSet.Cell> transform(MappingInstance node) {
        if (node.settings().says("Transformation Scope", "transaction")
                && draft.context().graph().has("Transaction Control")) {
            throw new Unconvertible("it works on one transaction at a time");
        }
        Reshaping reshaping = new Reshaping(this, node);
        return switch (node.type()) {
            case "Source Qualifier" -> new Qualifier(draft, node).read();
            case "Expression", "Input Transformation", "Output Transformation" -> compute(open(node, inputs(node)));
            case "Lookup Procedure" -> lookup(node).connect(open(node, node.ports("INPUT")));
            case "Aggregator" -> new Aggregator(this, open(node, node.ports("INPUT"))).aggregate();
            case "Filter" -> reshaping.filter();
            case "Router" -> reshaping.route();
            case "Update Strategy" -> reshaping.mark();
            case "Transaction Control" -> reshaping.commit();
            case "Sorter" -> reshaping.sort();
            case "Rank" -> reshaping.rank();
            case "Joiner" -> new Combining(this, node).join();
            case "Union Transformation" -> new Combining(this, node).union();
            case "Normalizer" -> new Combining(this, node).normalize();
            case "SQL Transform" -> new Combining(this, node).query();
            default -> throw new Unconvertible("this kind of transformation has no translation");
        };
    }

    private Map<String, RowSet.Cell> compute(StepWriter step) {
        return step.finish(evaluate(step, step.node().usedPorts()));
    }

    /** Evaluates the variable ports, and then these output ports. */
    Map<String, Scalar> evaluate(StepWriter step, List<Element> ports) {
        VariablePorts variables = new VariablePorts(step, this);
        PortScope scope = new PortScope(step, this, variables::port);
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Element port : ports) {
            values.put(
                    port.name(),
                    MappingInstance.has(port, "INPUT") || step.node().type().endsWith("put Transformation")
                            ? step.port(port.name())
                            : Unconvertible.in(
                                    step.node().described() + ", port " + port.name(),
                                    () -> step.keep(port.name(), scope.evaluate(port))));
        }
        return values;
    }
}
