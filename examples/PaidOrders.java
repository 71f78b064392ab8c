import io.millrace.sinks.api.Write;
import io.millrace.tools.api.Millrace;
import io.millrace.tools.api.Rule;
import java.time.Duration;

/** Caches every order in Redis, and prints those that are paid. Arguments: HOST:PORT USER DB REDIS_URI DATA_DIR. */
public class PaidOrders {
    public static void main(String[] args) throws Exception {
        String orders = args[2] + ".orders";
        Millrace millrace = Millrace.builder("orders")
                .set("dataDir", args[4])
                .source("shop", args[0], args[1], System.getenv("DB_PASSWORD"))
                .redisSink("cache", args[3])
                .javaSink("console", batch -> {
                    for (Write write : batch) {
                        System.out.println(write.key() + " paid " + write.change().row().get("amount"));
                    }
                })
                .rule(Rule.on("cached", orders)
                        .writeTo("cache", "order:${row.id}")
                        .set("ttl", Duration.ofHours(1)))
                .rule(Rule.on("paid", orders)
                        .when("row.status == 'PAID'")
                        .check(change -> change.changed("status"))
                        .writeTo("console", "order ${row.id}")
                        .set("as", "list"))
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(millrace::close));
        millrace.awaitReady(Duration.ofMinutes(1));
        System.out.println("ready");
        millrace.stopped().join();
    }
}
