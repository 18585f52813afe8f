package dev.pawl.session;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A row of the sessions generator, which its sources give and its targets hold. Only the note may be null. */
record Sale(long id, String region, BigDecimal amount, LocalDate day, String note) {
    static final List<String> REGIONS = List.of("north", "south", "east", "west", "süd");
    static final String COLUMNS =
            "id bigint, region varchar(9), amount decimal(14,2), day date, note varchar(40), slot integer";

    /** With the ids from {@code first} on. Most days have a meaning with the month first too. */
    static List<Sale> random(long seed, long first, int count) {
        Random random = new Random(seed);
        List<Sale> sales = new ArrayList<>();
        for (long id = first; id < first + count; id++) {
            sales.add(new Sale(
                    id,
                    REGIONS.get(random.nextInt(REGIONS.size())),
                    BigDecimal.valueOf(random.nextInt(-20_000, 400_000), 2),
                    LocalDate.of(2027, random.nextInt(1, 13), random.nextInt(1, 13)),
                    random.nextInt(4) == 0 ? null : "note é " + random.nextInt(1000)));
        }
        return sales;
    }

    /** From the texts of its values, as a database or a file of Pawl's gives them. */
    static Sale parse(String... texts) {
        return new Sale(
                Long.parseLong(texts[0]),
                texts[1],
                new BigDecimal(texts[2]).setScale(2),
                LocalDate.parse(texts[3]),
                texts[4].isEmpty() || texts[4].equals("null") ? null : texts[4]);
    }

    Sale withId(long other) {
        return new Sale(other, region, amount, day, note);
    }

    Sale withAmount(BigDecimal other) {
        return new Sale(id, region, other, day, note);
    }

    Sale withNote(String other) {
        return new Sale(id, region, amount, day, other);
    }

    /** A column that no result depends on, which partitions are split by. */
    int slot() {
        return (int) (id * 7919 % 1000);
    }

    String sql() {
        return "(%d, '%s', %s, '%s', %s, %d)"
                .formatted(id, region, amount, day, note == null ? "NULL" : "'" + note + "'", slot());
    }
}
