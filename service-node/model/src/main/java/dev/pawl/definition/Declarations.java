package dev.pawl.definition;

import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Gathers the parameters and variables of a workflow, and of the reusable worklets that it uses. */
final class Declarations {
    static final int MAX_NAMES = 2_000;

    private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w{0,199}");

    private final Map<String, Variable> declared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /** Those of the open names that an argument or an item gives a value. */
    private final Set<Variable> bound = new HashSet<>();

    /** The names that each of the open files and loops has declared, the innermost first. */
    private final Deque<List<Variable>> open = new ArrayDeque<>();

    /**
     * Reads one file's, which stay open until {@link #leave}. A name that is declared already must agree, and keeps its
     * first default.
     *
     * @param given the parameters that a worklet's use gives values, and that are therefore not the run's
     */
    List<Variable> enter(Fields file, List<String> given) {
        List<Variable> found = new ArrayList<>();
        Set<String> own = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (String section : List.of("parameters", "variables")) {
            for (Yaml entry : file.entries(section, each -> each)) {
                Variable variable = variable(entry, section.equals("parameters"));
                found.add(variable);
                if (variable.parameter()
                        && (given.stream().anyMatch(variable.name()::equalsIgnoreCase)
                                || find(variable.name()).filter(bound::contains).isPresent())) {
                    bound.add(variable);
                }
                Variable earlier = bound.contains(variable) ? null : declared.putIfAbsent(variable.name(), variable);
                if (!own.add(variable.name())) {
                    entry.error(variable.name() + " is declared twice; letter case does not tell names apart");
                } else if (earlier != null
                        && (earlier.type() != variable.type()
                                || earlier.parameter() != variable.parameter()
                                || earlier.secret() != variable.secret())) {
                    entry.error(
                            variable.name() + " is declared differently at " + earlier.place() + "; make them agree");
                } else if (earlier == null && declared.size() == MAX_NAMES + 1) {
                    entry.error("a workflow has at most " + MAX_NAMES + " parameters and variables");
                }
            }
        }
        open.push(found);
        return found;
    }

    void enter(List<Variable> ofLoop) {
        bound.addAll(ofLoop);
        open.push(ofLoop);
    }

    void leave() {
        open.pop().forEach(bound::remove);
    }

    /** As the innermost of the open files and loops has it. */
    Optional<Variable> find(String name) {
        return open.stream()
                .flatMap(List::stream)
                .filter(each -> each.name().equalsIgnoreCase(name))
                .findFirst();
    }

    Map<String, Variable> all() {
        return Collections.unmodifiableMap(declared);
    }

    static String name(Yaml where, String written) {
        String name = written.replaceFirst("^\\$+", "");
        if (!NAME.matcher(written).matches()) {
            where.error("\"" + written + "\" cannot be a name; use letters, digits and _, with no dollar signs");
        } else if (Names.fold(name).startsWith("pawl_") || name.equals("PATH") || name.startsWith("LD_PRELOAD")) {
            where.error(name + " would replace a variable in the environment of commands; rename it");
        }
        return name;
    }

    private static Variable variable(Yaml entry, boolean parameter) {
        String name = name(entry, entry.key());
        return entry.fields(parameter ? "a parameter" : "a variable", fields -> {
            ValueType type = fields.choice("type", ValueType.STRING);
            Value initial =
                    fields.find("default").map(value -> value.value(type)).orElse(parameter ? null : type.initial());
            String description = fields.description();
            Optional<Yaml> persistent = parameter ? Optional.empty() : fields.find("persistent");
            boolean withTask = persistent
                    .filter(value -> value.textOrEmpty().equals("task"))
                    .isPresent();
            Optional<Yaml> secret = parameter ? fields.find("secret").filter(Yaml::flag) : Optional.empty();
            if (initial != null && !initial.asText().isEmpty()) {
                secret.ifPresent(flag ->
                        flag.error("the default of a secret parameter would be stored with the folder and shown;"
                                + " remove it, and give the value with --param or in a parameter file"));
            }
            return new Variable(
                    name,
                    type,
                    initial,
                    parameter,
                    withTask || persistent.filter(Yaml::flag).isPresent(),
                    withTask,
                    secret.isPresent(),
                    description,
                    entry.place());
        });
    }
}
