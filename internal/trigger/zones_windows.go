package trigger

import _ "time/tzdata" // Windows has no time zone files, which a schedule's TZ= needs
