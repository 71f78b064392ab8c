import io.millrace.engine.api.Change;
import io.millrace.rules.api.Check;
import java.math.BigDecimal;

public class LargeOrder implements Check {
    private static final BigDecimal LARGE = new BigDecimal("100");

    @Override
    public boolean matches(Change change) {
        return change.row().get("amount") instanceof BigDecimal amount && amount.compareTo(LARGE) >= 0;
    }
}
