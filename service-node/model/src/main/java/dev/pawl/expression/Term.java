package dev.pawl.expression;

import dev.pawl.spi.rows.Value;
import java.util.List;
import java.util.Optional;

/** An expression's tree. Operators and functions are both calls. */
public sealed interface Term {
    <R> R accept(Visitor<R> visitor);

    /** The terms directly inside it. */
    default List<Term> arguments() {
        return List.of();
    }

    interface Visitor<R> {
        R literal(Value value);

        /** {@code $$NAME}. */
        R variable(String name);

        R builtIn(BuiltIn builtIn);

        /** Any other name after one dollar sign: {@code $task.Field}, or in a mapping a session's parameter. */
        R dollarName(String name);

        /** A bare name: a status in a workflow, a port in a mapping. */
        R name(String name);

        R call(Operation operation, List<Term> arguments);

        /** {@code :LKP.name(...)} and its like, which only mappings have. The kind is in upper case. */
        R external(String kind, String name, List<Term> arguments);
    }

    record Literal(Value value) implements Term {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.literal(value);
        }
    }

    /** A name as it is written, with any dollar signs. */
    record Name(String text) implements Term {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            if (text.startsWith("$$")) {
                return visitor.variable(text.substring(2));
            }
            boolean dollar = text.startsWith("$");
            String bare = text.substring(dollar ? 1 : 0);
            Optional<BuiltIn> builtIn = BuiltIn.find(bare).filter(found -> dollar || !found.isPawlsOwn());
            if (builtIn.isPresent()) {
                return visitor.builtIn(builtIn.get());
            }
            return dollar ? visitor.dollarName(bare) : visitor.name(bare);
        }
    }

    record Call(Operation operation, List<Term> arguments) implements Term {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.call(operation, arguments);
        }
    }

    record External(String kind, String name, List<Term> arguments) implements Term {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.external(kind, name, arguments);
        }
    }
}
