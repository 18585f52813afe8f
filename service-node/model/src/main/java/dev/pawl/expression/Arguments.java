package dev.pawl.expression;

import dev.pawl.spi.rows.Value;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;

/**
 * The values given to a function, converted as the function asks for them.
 *
 * @param zone of the times that have no offset
 */
record Arguments(List<Value> all, ZoneId zone) {
    Value get(int position) {
        return all.get(position);
    }

    boolean has(int position) {
        return position < all.size();
    }

    boolean anyNull() {
        return all.stream().anyMatch(Value::isNull);
    }

    BigDecimal number(int position) {
        return get(position).asNumber();
    }

    int integer(int position) {
        return number(position).setScale(0, RoundingMode.HALF_UP).intValueExact();
    }

    int integer(int position, int otherwise) {
        return has(position) ? integer(position) : otherwise;
    }

    LocalDateTime time(int position) {
        return get(position).asTime();
    }

    /** As TO_CHAR would give it, with nothing for NULL. */
    String text(int position) {
        Value value = get(position);
        if (value.isNull() || value.type().isText()) {
            return value.asText();
        }
        return value.type().isTime()
                ? DateFormat.DEFAULT.format(value.asTime())
                : value.asNumber().toPlainString();
    }

    String text(int position, String otherwise) {
        return has(position) ? text(position) : otherwise;
    }
}
