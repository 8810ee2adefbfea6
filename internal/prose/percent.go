package prose

import (
	"math"
	"strconv"
)

// Percent writes a share as a number of per cent, without the sign. It has so many decimals, or more where those
// would not show two digits of how far the share lies from none or from all. None at all is "0".
func Percent(share float64, decimals int) string {
	const mostDecimals = 10
	if share == 0 {
		return "0"
	}
	percent := math.Round(1e14*share) / 1e12 // shares that differ in their last bit must round alike
	if nearest := min(math.Abs(percent), math.Abs(100-percent)); nearest > 0 && nearest < math.Pow10(-decimals) {
		decimals = min(1-int(math.Floor(math.Log10(nearest))), mostDecimals)
	}
	return strconv.FormatFloat(percent, 'f', decimals, 64)
}
