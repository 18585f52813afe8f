package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import java.util.Optional;
import java.util.regex.Matcher;

/** A value for a worklet, a called workflow or an iteration. */
public record Argument(String name, Template value, Place place) {
    /**
     * The parameter or variable, if the value is that and no more. It is then handed on as it is, also a NULL or a
     * secret.
     */
    public Optional<String> whole() {
        return Optional.of(Sql.VARIABLE.matcher(value.text()))
                .filter(Matcher::matches)
                .map(name -> name.group(1));
    }
}
