package dev.pawl.session;

import static java.util.Comparator.comparing;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** SQL over the sales {@code a} and the regions {@code r}, each beside the same mapping in Java. */
enum SaleMapping {
    COPY(null, sales -> sales),
    AS_TEXT("SELECT id, region, amount, day, note FROM a", sales -> sales),
    HALVED(
            "SELECT id, region, round(amount / 2, 2) AS amount, day, note FROM a WHERE id % 3 <> 0",
            each(sales ->
                    sales.filter(sale -> sale.id() % 3 != 0).map(sale -> sale.withAmount(divide(sale.amount(), 2))))),
    LOOKED_UP(
            "SELECT id, a.region, amount, day, r.name AS note FROM a JOIN r ON r.region = a.region",
            each(sales -> sales.map(sale -> sale.withNote("in " + sale.region())))),
    WITHOUT_REJECTS(
            "SELECT id, region, amount, day, note FROM a",
            each(sales -> sales.filter(sale -> sale.amount().signum() >= 0))),
    TOTALS(
            "SELECT min(id) AS id, region, sum(amount) AS amount, max(day) AS day, 'all' AS note FROM a GROUP BY 2",
            byRegion(SaleMapping::total)),
    AVERAGES(
            "SELECT min(id) AS id, region, round(avg(amount), 2) AS amount, max(day) AS day, 'all' AS note FROM a"
                    + " GROUP BY region",
            byRegion(sales -> divide(total(sales), sales.size()))),
    RANKED(
            "SELECT row_number() OVER (ORDER BY amount, id) AS id, region, amount, day, note FROM a",
            SaleMapping::ranked),
    LARGEST(
            "SELECT id, region, amount, day, note FROM a ORDER BY amount DESC, id LIMIT 7",
            each(sales -> sales.sorted(comparing(Sale::amount).reversed().thenComparing(Sale::id))
                    .limit(7))),
    ABOVE_AVERAGE(
            "SELECT id, region, amount, day, note FROM a"
                    + " WHERE amount * (SELECT count(*) FROM a) > (SELECT sum(amount) FROM a)",
            SaleMapping::aboveAverage),
    FIRST_OF_REGION(
            "SELECT DISTINCT ON (region) id, region, amount, day, note FROM a ORDER BY region, id",
            sales -> groups(sales).map(group -> group.get(0)).toList()),
    WITH_IDLE_REGIONS(
            "SELECT coalesce(id, -r.code) AS id, r.region, coalesce(amount, 0) AS amount,"
                    + " coalesce(day, DATE '2027-01-01') AS day, note FROM r LEFT JOIN a ON a.region = r.region",
            sales -> withRegions(sales, true)),
    WITH_ALL_REGIONS(
            "SELECT id, region, amount, day, note FROM a"
                    + " UNION ALL SELECT -code, region, 0, DATE '2027-01-01', NULL FROM r",
            sales -> withRegions(sales, false));

    /** Null for a plain copy. */
    final String sql;

    final UnaryOperator<List<Sale>> inJava;

    SaleMapping(String sql, UnaryOperator<List<Sale>> inJava) {
        this.sql = sql;
        this.inJava = inJava;
    }

    /** Whether the source's columns are declared; otherwise a file's reach the target as text. */
    boolean needsTypes() {
        return this != COPY && this != AS_TEXT;
    }

    boolean readsRegions() {
        return sql != null && sql.matches(".* (FROM|JOIN) r\\b.*");
    }

    /** Whether each row keeps its id and its place, so that those of two loads can be told apart. */
    boolean keepsOrder() {
        return List.of(COPY, AS_TEXT, HALVED, WITHOUT_REJECTS).contains(this);
    }

    private static UnaryOperator<List<Sale>> each(UnaryOperator<Stream<Sale>> change) {
        return sales -> change.apply(sales.stream()).toList();
    }

    private static UnaryOperator<List<Sale>> byRegion(Function<List<Sale>, BigDecimal> amount) {
        return sales -> groups(sales)
                .map(group -> new Sale(
                        group.get(0).id(),
                        group.get(0).region(),
                        amount.apply(group),
                        group.stream().map(Sale::day).max(LocalDate::compareTo).orElseThrow(),
                        "all"))
                .toList();
    }

    private static Stream<List<Sale>> groups(List<Sale> sales) {
        return sales.stream().collect(Collectors.groupingBy(Sale::region)).values().stream();
    }

    private static BigDecimal total(List<Sale> sales) {
        return sales.stream().map(Sale::amount).reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    private static BigDecimal divide(BigDecimal amount, int by) {
        return amount.divide(BigDecimal.valueOf(by), 2, RoundingMode.HALF_UP);
    }

    private static List<Sale> ranked(List<Sale> sales) {
        List<Sale> ranked = new ArrayList<>();
        sales.stream()
                .sorted(comparing(Sale::amount).thenComparing(Sale::id))
                .forEach(sale -> ranked.add(sale.withId(ranked.size() + 1)));
        return ranked;
    }

    private static List<Sale> aboveAverage(List<Sale> sales) {
        BigDecimal total = total(sales);
        BigDecimal count = BigDecimal.valueOf(sales.size());
        return sales.stream()
                .filter(sale -> sale.amount().multiply(count).compareTo(total) > 0)
                .toList();
    }

    private static List<Sale> withRegions(List<Sale> sales, boolean onlyIdle) {
        List<Sale> all = new ArrayList<>(sales);
        for (String region : Sale.REGIONS) {
            if (!onlyIdle || sales.stream().noneMatch(sale -> sale.region().equals(region))) {
                long code = Sale.REGIONS.indexOf(region) + 1;
                all.add(new Sale(-code, region, new BigDecimal("0.00"), LocalDate.of(2027, 1, 1), null));
            }
        }
        return all;
    }
}
