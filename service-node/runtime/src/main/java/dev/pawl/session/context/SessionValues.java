package dev.pawl.session.context;

import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Scope;
import dev.pawl.expression.TaskField;
import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.wire.Binding;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The parameters, variables and built-in values that a session was dispatched with. */
public final class SessionValues implements Scope {
    private static final int MOST_NESTED = 3;
    /** Its third group is the name in {@code QUOTED($$NAME)}. */
    private static final Pattern BOUND =
            Pattern.compile(Sql.PART.pattern() + "|\\bQUOTED\\(" + Sql.VARIABLE.pattern() + "\\)");

    private final Map<String, Binding> variables;
    private final Map<String, Binding> builtIns;

    public SessionValues(List<Binding> variables, List<Binding> builtIns) {
        this.variables = byName(variables);
        this.builtIns = byName(builtIns);
    }

    public static Binding binding(String name, Value value) {
        Binding.Builder binding =
                Binding.newBuilder().setName(name).setType(value.type().key());
        return (value.isNull() ? binding : binding.setText(value.asText())).build();
    }

    public static Value value(Binding binding) {
        return ValueType.of(binding.getType()).parse(binding.hasText() ? binding.getText() : null);
    }

    @Override
    public Value variable(String name) {
        return find(variables, name, "$$");
    }

    @Override
    public boolean isConfined(String name) {
        return variables.getOrDefault(name, Binding.getDefaultInstance()).getConfined();
    }

    @Override
    public boolean isInstanceConfined() {
        return builtIns.getOrDefault(BuiltIn.INSTANCE_NAME.key(), Binding.getDefaultInstance())
                .getConfined();
    }

    /** Whether such a caller has given the run any text. */
    public boolean hasConfined() {
        return isInstanceConfined() || variables.values().stream().anyMatch(Binding::getConfined);
    }

    /** Whether the SQL names a value from a caller who may not deploy the folder. */
    public boolean isConfinedSql(String sql) {
        return Sql.PART
                .matcher(sql)
                .results()
                .anyMatch(part -> part.group(1) != null
                        ? isConfined(part.group(1))
                        : isInstanceConfined() && BuiltIn.INSTANCE_NAME.key().equalsIgnoreCase(part.group(2)));
    }

    /** Whether such a value becomes part of the SQL itself. */
    public boolean pastesConfined(String sql) {
        return Sql.PART
                .matcher(sql)
                .results()
                .anyMatch(part -> part.group(1) != null
                        && isConfined(part.group(1))
                        && variable(part.group(1)).type() == ValueType.SQL);
    }

    @Override
    public Value builtIn(BuiltIn builtIn) {
        if (builtIn == BuiltIn.NOW && !builtIns.containsKey(builtIn.key())) {
            return builtIn(BuiltIn.SESSION_START_TIME);
        }
        return find(builtIns, builtIn.key(), "$");
    }

    @Override
    public Value taskField(String task, TaskField field) {
        throw new ExpressionException("a session cannot read the results of " + task + "; assign them to a variable");
    }

    /**
     * The SQL with no closing semicolon and with a placeholder for each value. Only the type {@code sql} is pasted, and
     * a whole number that ends a name.
     *
     * @param placeholder called for each value, in order
     */
    public String bind(String sql, Function<Value, String> placeholder) {
        String bound = BOUND.matcher(sql)
                .replaceAll(part -> Matcher.quoteReplacement(
                        part.group(3) != null
                                ? PastedText.betweenQuotes(
                                                part.group(3), variable(part.group(3)), PastedText.isInList(sql, part))
                                        .stream()
                                        .map(placeholder)
                                        .collect(Collectors.joining(", "))
                                : named(part)
                                        .map(value -> value.type() == ValueType.SQL
                                                ? expanded(part.group(1), 0)
                                                : PastedText.endsName(sql, part.start(), value)
                                                        ? value.asText()
                                                        : placeholder.apply(value))
                                        .orElse(part.group())));
        String bare = bound.stripTrailing();
        boolean endsBlock = bare.regionMatches(true, bare.length() - "end;".length(), "end;", 0, "end;".length())
                && bare.matches("(?is)\\s*(begin|declare)\\b.*");
        return bare.endsWith(";") && !endsBlock ? bare.substring(0, bare.length() - 1) : bare;
    }

    /** With these values too, in place of any of their names. */
    public SessionValues with(List<Binding> more) {
        return new SessionValues(
                Stream.concat(variables.values().stream(), more.stream()).toList(), List.copyOf(builtIns.values()));
    }

    /** Empty if the run has no such value, or it is blank. */
    public Optional<String> text(String name) {
        return Optional.ofNullable(variables.get(name)).map(Binding::getText).filter(text -> !text.isBlank());
    }

    /** The value, with those of the names in it pasted too. */
    private String expanded(String name, int depth) {
        return Sql.VARIABLE.matcher(PastedText.of(variable(name))).replaceAll(inner -> {
            Binding value = variables.get(inner.group(1));
            if (value == null) {
                return Matcher.quoteReplacement(inner.group());
            }
            if (value.getSecret()
                    || depth == MOST_NESTED
                    || (value.getConfined()
                            && !isConfined(name)
                            && !value.getText().matches("[\\w.:/@]*"))) {
                throw new ExpressionException("the SQL in $$" + name + " names " + inner.group()
                        + ", which cannot be pasted there: it is secret, names itself, or came from an"
                        + " operator and is more than one word");
            }
            return Matcher.quoteReplacement(expanded(inner.group(1), depth + 1));
        });
    }

    private Optional<Value> named(MatchResult part) {
        if (part.group(1) != null) {
            return Optional.of(variable(part.group(1)));
        }
        return Optional.ofNullable(part.group(2)).flatMap(BuiltIn::find).map(this::builtIn);
    }

    private static Value find(Map<String, Binding> bindings, String name, String dollars) {
        Binding binding = bindings.get(name);
        if (binding == null) {
            throw new ExpressionException(dollars + name + " has no value; give it with --param");
        }
        return value(binding);
    }

    private static Map<String, Binding> byName(List<Binding> bindings) {
        Map<String, Binding> named = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        bindings.forEach(binding -> named.put(binding.getName(), binding));
        return named;
    }
}
