package dev.pawl.expression;

import dev.pawl.spi.rows.ExpressionException;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Text with {@code $$NAME}, {@code $PMxxx} or {@code $task.Field} in it: a path, an address, a mail's text. Braces end
 * a name where letters follow ({@code $${NAME}_old}), {@code $$$$} is two dollar signs, and any other dollar sign is
 * itself. Values are not searched for names in their turn.
 */
public record Template(String text) {
    private static final Pattern NAME = Pattern.compile("\\$\\$\\$\\$"
            + "|\\$\\$(?:\\{(?<braced>\\w+)}|(?<variable>[A-Za-z_]\\w*))"
            + "|\\$\\{(?<enclosed>\\w+)}"
            + "|\\$(?<name>[A-Za-z_]\\w*)(?<rest>[\\w.-]*)");
    private static final Pattern FIELD = Pattern.compile("\\.([A-Za-z]+)");

    /** A template that gives exactly this text. */
    public static Template literal(String text) {
        return new Template(text.replace("$$", "$$$$"));
    }

    /** Dates are written in ISO 8601, and NULL as nothing. */
    public String render(Scope scope) {
        if (text.indexOf('$') < 0) {
            return text;
        }
        return NAME.matcher(text).replaceAll(match -> Matcher.quoteReplacement(valueOf((Matcher) match, scope)));
    }

    /** With a stand-in for each name that has no value. */
    public String renderKnown(Scope scope, String unknown) {
        return NAME.matcher(text).replaceAll(match -> {
            try {
                return Matcher.quoteReplacement(valueOf((Matcher) match, scope));
            } catch (ExpressionException e) {
                return Matcher.quoteReplacement(
                        unknown + Objects.requireNonNullElse(((Matcher) match).group("rest"), ""));
            }
        });
    }

    private static String valueOf(Matcher match, Scope scope) {
        String variable = match.group("braced") != null ? match.group("braced") : match.group("variable");
        if (variable != null) {
            return scope.variable(variable).asText();
        }
        String name = match.group("enclosed") != null ? match.group("enclosed") : match.group("name");
        if (name == null) {
            return "$$";
        }
        String rest = Objects.requireNonNullElse(match.group("rest"), "");
        Optional<BuiltIn> builtIn = BuiltIn.find(name);
        if (builtIn.isPresent()) {
            return scope.builtIn(builtIn.get()).asText() + rest;
        }
        return FIELD.matcher(rest)
                .results()
                .filter(part -> TaskField.find(part.group(1)).isPresent())
                .reduce((earlier, later) -> later)
                .map(field -> scope.taskField(
                                        name + rest.substring(0, field.start()),
                                        TaskField.find(field.group(1)).orElseThrow())
                                .asText()
                        + rest.substring(field.end()))
                .orElse(match.group());
    }

    @Override
    public String toString() {
        return text;
    }
}
