package dev.pawl.powercenter.sql;

import dev.pawl.expression.Operation;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.List;

/** A call's arguments in SQL, converted as its function asks for them. */
record SqlCall(Operation operation, List<Scalar> arguments, Conversions convert) {
    boolean has(int position) {
        return position < arguments.size();
    }

    Scalar get(int position) {
        return arguments.get(position);
    }

    Scalar text(int position) {
        return convert.text(get(position));
    }

    Scalar text(int position, String otherwise) {
        return has(position) ? text(position) : Scalar.text(otherwise);
    }

    Scalar number(int position) {
        return convert.number(get(position));
    }

    Scalar whole(int position, long otherwise) {
        return has(position) ? convert.whole(get(position)) : Scalar.of(Long.toString(otherwise), PortType.INTEGER);
    }

    Scalar time(int position) {
        return convert.time(get(position));
    }

    /** A format or a pattern, which decides what SQL is written and so cannot change from row to row. */
    String literal(int position) {
        if (!get(position).isTextLiteral()) {
            throw notWrittenOut(position);
        }
        String quoted = get(position).sql();
        return quoted.substring(1, quoted.length() - 1).replace("''", "'");
    }

    /** A flag or a scale, likewise. NULL counts as 0. */
    long constant(int position) {
        return get(position).type().is(PortType.Kind.NULL)
                ? 0
                : number(position).constant().orElseThrow(() -> notWrittenOut(position));
    }

    private Unconvertible notWrittenOut(int position) {
        return new Unconvertible("argument " + (position + 1) + " of " + operation + " must be a constant");
    }
}
